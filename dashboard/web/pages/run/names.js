// How a device is named in a list.

import { h } from "../../app/dom.js";

/** @import { Child } from "../../app/dom.js" */

/** @type {(scene: import("./scene.js").Scene, device: string) => Child} */
export const deviceLink = (scene, device) =>
  h("button.link.name", { onclick: () => scene.open(device) }, device);

/** @type {(role: import("../../app/types.js").Role) => Child} */
export const roleOf = ({ group, attack }) => [
  group && h("span.chip", {}, group),
  attack && h("span.chip.lost", {}, `attacker: ${attack}`),
];
