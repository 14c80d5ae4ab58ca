// The pages tell by an algorithm's name what can be left out of its runs. This holds them to the program.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { omissionsOf } from "../web/app/omissions.js";

const FOLDER = join(import.meta.dirname, "../../scenarios/ready");
const KEYS = { device: "devices", data: "data_of" };

const check = (file, ...flags) =>
  spawnSync(process.env.SWARM_SIM, ["check", join(FOLDER, file), "--json", ...flags]);

test("what is offered to leave out is what the program accepts, for each bundled algorithm", () => {
  const files = readdirSync(FOLDER).filter((file) => file.endsWith(".json"));
  const kindOf = (file) => JSON.parse(check(file).stdout).scenario.algorithm.kind;
  const byKind = new Map(files.map((file) => [kindOf(file), file]));
  assert.ok(byKind.has("gossip") && byKind.has("marsit"));
  for (const [kind, file] of byKind) {
    const accepted = Object.keys(KEYS).filter(
      (what) => check(file, "--set", `without.${KEYS[what]}=["1"]`).status === 0,
    );
    assert.deepEqual(omissionsOf(kind), accepted, kind);
  }
});
