import assert from "node:assert/strict";
import { test } from "node:test";
import { bytes, duration, metricName, signed } from "../web/app/format.js";
import { joinIds, splitIds } from "../web/app/ids.js";
import { clipped, wrapped } from "../web/charts/parts.js";
import { csv } from "../web/charts/saving.js";
import { logTicks, ticks, usualExtent } from "../web/charts/scales.js";

test("ids are written as ranges, which pass over deleted runs", () => {
  assert.equal(joinIds(["10", "1", "2", "3", "9"]), "1-3,9,10");
  assert.deepEqual(splitIds("1-3,9,3", ["1", "3", "4"]), ["1", "3", "9"]);
});

test("a long name keeps its end, or all of itself over several lines", () => {
  assert.equal(clipped("learning_rate=0.003", 64), "lea…=0.003");
  assert.deepEqual(wrapped("mu=0.1, learning_rate=0.003", 64), [
    "mu=0.1, ",
    "learning_r",
    "ate=0.003",
  ]);
  assert.equal(metricName("train/classes/a/b/loss"), "Loss (train, class a/b)");
});

test("a small change keeps a digit", () => {
  const changes = [-0.00031, 0, 0.0123].map((change) => signed("accuracy", change));
  assert.deepEqual(changes, ["-0.03 pp", "0.0 pp", "+1.2 pp"]);
});

test("a scale leaves out a runaway, and a logarithmic one has round ticks", () => {
  assert.deepEqual(usualExtent([0.5, 0.7, 1.1, 1e30]), [0.5, 1.1]);
  assert.deepEqual(logTicks([0.15, 12], 7), [0.2, 0.5, 1, 2, 5, 10]);
});

test("text is quoted and kept from being a formula, and numbers are left alone", () => {
  assert.equal(csv([["-a", -1, 'b,"c"', null, " =d"]]), `'-a,-1,"b,""c""",,' =d\n`);
});

test("numbers are written as people say them", () => {
  assert.deepEqual([0, 0.25, 60, 12_000].map(duration), ["0 s", "250 ms", "1 min", "3 h 20 min"]);
  assert.equal(bytes(1_234_000), "1.23 MB");
  assert.deepEqual(ticks([0.05, 0.95], 5), [0.2, 0.4, 0.6, 0.8]);
});
