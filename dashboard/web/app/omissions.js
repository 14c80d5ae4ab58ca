// What `what-if` can leave out of a run: a whole device, or only its data.

/** @type {(algorithm: string | null) => ("device" | "data")[]} */
export function omissionsOf(algorithm) {
  if (algorithm === "vertical") return [];
  const needsEveryDevice = /^(pipeline|hogwild\+\+|marsit|(hierarchical-)?all-reduce)$/;
  return needsEveryDevice.test(algorithm ?? "") ? ["data"] : ["device", "data"];
}
