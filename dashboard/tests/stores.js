// The runs that the tests look at. They are made once, for all browsers.

import { cpSync } from "node:fs";
import { join } from "node:path";

export const [SCRIPT, FORMULA] = ["<script>alert(1)</script>", "=cmd()"];
const TRACE = `device_a,device_b,start,duration
ann,${FORMULA},0,10
ann,bob,20,10
bob,cy,40,10
cy,${SCRIPT},60,0.001
ann,cy,80,10
`;
export const FIVE = {
  trace: { path: "trace.csv" },
  data: { dataset: "synthetic", samples: 150, features: 6, classes: 3 },
  model: { kind: "mlp", hidden: [5] },
  training: { batch_size: 8, learning_rate: 0.1 },
  algorithm: { kind: "gossip" },
  hardware: { seconds_per_step: 0.5 },
  network: { bits_per_second: 10000 },
  evaluation: { every_encounters: 1 },
};
/** Its rounds take no time. */
export const STAR = {
  ...FIVE,
  trace: undefined,
  hardware: undefined,
  network: undefined,
  topology: { kind: "star", devices: 6 },
  algorithm: { kind: "fedavg", rounds: 4 },
  evaluation: { every_rounds: 2 },
};
/** Its seed decides when it ends. */
const DRAWN = {
  ...FIVE,
  name: "drawn",
  seed: 1,
  trace: { generate: "random", devices: 4, encounters: 12 },
};
const on = (...rows) => ["device_a,device_b,start,duration", ...rows, ""].join("\n");

/** Each is one run of `kinds.db`. */
const KINDS = {
  sound: FIVE,
  dry: [FIVE, "--dry-run"],
  stopped: { ...FIVE, stop: { seconds: 30 } },
  bare: { ...FIVE, recording: { history: false } },
  lossy: { ...FIVE, network: { bits_per_second: 10000, loss_probability: 0.99 } },
  tuned: {
    ...FIVE,
    data: { ...FIVE.data, validation_fraction: 0.2 },
    evaluation: { on: "validation" },
  },
  rarelyScored: { ...FIVE, evaluation: { every_seconds: 35 } },
  overlapping: { ...FIVE, trace: { path: "overlapping.csv" }, network: { bits_per_second: 500 } },
  instant: STAR,
  cutOff: { ...STAR, hardware: FIVE.hardware, stop: { seconds: 0.25 } },
  short: {
    ...STAR,
    topology: { kind: "ring", devices: 4 },
    algorithm: { kind: "all-reduce", rounds: 10 },
    hardware: FIVE.hardware,
    churn: { path: "leaving.csv" },
  },
  diverged: {
    ...STAR,
    topology: { kind: "ring", devices: 6 },
    model: { kind: "linear" },
    algorithm: { kind: "local", rounds: 4 },
    groups: {
      huge: { devices: ["0"], training: { learning_rate: 1, weight_decay: 3 } },
      nan: { devices: ["1"], training: { learning_rate: 1e6, weight_decay: 1e6 } },
    },
  },
  unequal: {
    ...STAR,
    hardware: FIVE.hardware,
    groups: {
      slow: { devices: ["1"], hardware: { speed: 0.25 }, training: { steps: 1 } },
      busy: { devices: ["2"], training: { steps: 16 } },
    },
    training: { ...FIVE.training, steps: 4 },
  },
  oppcl: {
    ...FIVE,
    trace: { path: "peers.csv" },
    hardware: { seconds_per_step: 0.01 },
    algorithm: { kind: "oppcl", strategy: "greedy", max_rounds: 3 },
  },
  pipeline: {
    ...STAR,
    topology: { kind: "ring", devices: 2 },
    algorithm: { kind: "pipeline", rounds: 2, schedule: "gpipe", micro_batches: 4 },
    hardware: FIVE.hardware,
    network: FIVE.network,
  },
  ring: {
    ...STAR,
    topology: { kind: "ring", devices: 4 },
    algorithm: { kind: "all-reduce", rounds: 1 },
  },
  vertical: {
    ...STAR,
    topology: { kind: "star", devices: 2 },
    algorithm: { kind: "vertical", rounds: 1 },
  },
  attacked: {
    ...STAR,
    groups: { bad: { devices: ["4"], attack: { kind: "sign_flip", scale: 50 } } },
    aggregation: { kind: "multi_krum", byzantine: 1, kept: 5 },
    evaluation: { every_rounds: 2, on: ["test", "train"], by_class: true },
  },
  betrayed: {
    ...FIVE,
    groups: { old: { devices: ["ann"] }, bad: { devices: ["cy"], attack: { kind: "sign_flip" } } },
  },
  private: {
    ...STAR,
    privacy: { kind: "dp_sgd", clip_norm: 1, noise_multiplier: 1.3, delta: 1e-5 },
  },
  drawn: DRAWN,
  redrawn: { ...DRAWN, seed: 2 },
  moving: { ...FIVE, trace: { path: "walk.csv", range_meters: 30 } },
};

export async function makeStores(bench) {
  bench.write("trace.csv", TRACE);
  bench.write(
    "overlapping.csv",
    on("ann,dee,0,50", "ann,bob,100,50", "dee,eve,101,50", "cy,fay,102,50", "bob,cy,200,50"),
  );
  bench.write("peers.csv", on("ann,bob,0,10", "ann,cy,20,10", "ann,cy,40,10", "ann,cy,60,10"));
  bench.write("leaving.csv", "device,start,end\n0,0,5\n");
  // Bob walks east at 1 m/s, past Ann and then past Cy.
  const steps = Array.from({ length: 21 }, (_, step) => step * 10);
  const places = steps.flatMap((time) => [
    `${time},ann,0,0`,
    `${time},bob,${time},10`,
    `${time},cy,200,0`,
  ]);
  bench.write("walk.csv", ["time,device,x,y", ...places, ""].join("\n"));
  bench.write("five.json", FIVE);
  const five = ["seed=1", "seed=2", "training.learning_rate=0.5"].map((setting) =>
    bench.call(`run five.json --set ${setting}`),
  );

  const kinds = {};
  for (const [name, kind] of Object.entries(KINDS)) {
    const [scenario, flags = ""] = [kind].flat();
    bench.write(`${name}.json`, scenario);
    kinds[name] = bench.call(`run ${name}.json --db kinds.db ${flags}`.trim());
  }
  kinds.whatIf = bench.call(`what-if ${kinds.sound.run} --db kinds.db --without-data ann`);
  kinds.lacking = bench.call(
    `what-if ${kinds.rarelyScored.run} --db kinds.db --without-device bob --without-encounter 4`,
  );
  const contributions = bench.call(`contributions ${kinds.sound.run} --db kinds.db --seeds 2`);
  // Its arithmetic is slow, so the event loop runs far ahead.
  const heavy = { generate: "random", devices: 4, encounters: 100_000 };
  bench.write("heavy.json", {
    ...FIVE,
    trace: heavy,
    network: undefined,
    model: { kind: "mlp", hidden: [256, 256] },
    evaluation: undefined,
  });
  const isAhead = (run) => run.progress > 0 && run.bytes_sent > 1.05 * run.computed.bytes_sent;
  kinds.interrupted = await bench.interrupt("heavy.json", "kinds.db", isAhead);

  // Two seeds, a repeat, a dry run, an interrupted one, and one on an edited trace.
  bench.write("mixed.csv", TRACE);
  bench.write("mixed.json", { ...FIVE, trace: { path: "mixed.csv" } });
  const mixed = ["1", "2", "2", "3 --dry-run"].map((seed) =>
    bench.call(`run mixed.json --db mixed.db --set seed=${seed}`),
  );
  bench.write("mixed.csv", `${TRACE}bob,cy,100,10\n`);
  bench.call("run mixed.json --db mixed.db --set seed=4");
  await bench.interrupt("heavy.json --set name=mixed", "mixed.db", (run) => run.progress > 0);
  // Three sweeps of one scenario. The last differs from the first only in a fixed setting.
  for (const flags of [
    "--vary training.batch_size=2,4",
    "--vary model.hidden=[2,2],[3]",
    "--vary training.batch_size=2,4 --set training.epochs=2",
  ])
    bench.call(`sweep five.json --db mixed.db ${flags}`);

  bench.write("grid.json", {
    ...STAR,
    name: "a-long-name-that-all-the-points-of-this-sweep-share",
  });
  const grid =
    "--vary training.learning_rate=0.001,0.003,0.01,0.03,0.1,0.3 --vary training.batch_size=2,4,8,16,32";
  const sweep = bench.call(`sweep grid.json --db sweep.db ${grid}`);
  const variant = (size) => [size, { "training.batch_size": size, "training.epochs": size }];
  bench.write("variants.json", { ...STAR, variants: Object.fromEntries([2, 3, 4].map(variant)) });
  bench.call("sweep variants.json --db variants.db --vary training.learning_rate=0.01,0.1");

  cpSync(join(import.meta.dirname, "../../tests/released/0.1.0"), join(bench.folder, "released"), {
    recursive: true,
  });
  const urls = {};
  const stores = {
    five: "swarm-sim",
    kinds: "kinds",
    mixed: "mixed",
    sweep: "sweep",
    variants: "variants",
    released: "released/swarm-sim",
  };
  for (const [name, store] of Object.entries(stores)) {
    urls[name] = (await bench.serve(`--listen 127.0.0.1:0 --db ${store}.db`)).url;
  }
  /** The address of one of the kinds. */
  const at = (name, query = "") => `${urls.kinds}#/runs/${kinds[name].run}?${query}`;
  return { five, kinds, contributions, mixed, sweep, urls, at };
}
