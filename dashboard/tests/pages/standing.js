// How a run stands, and how far it has come.

import assert from "node:assert/strict";
import { test } from "node:test";
import { duration } from "../../web/app/format.js";
import { Bench, stop } from "../bench.js";
import { percent, sees, texts } from "../browser.js";
import { STAR } from "../stores.js";

const ENDLESS = {
  ...STAR,
  algorithm: { kind: "fedavg", rounds: 10_000_000 },
  evaluation: { every_rounds: 20 },
};

export function standing({ bench, browser, urls, kinds, at }) {
  // The store has more runs than a page of the list.
  const oldestFirst = `${urls.kinds}#/?sort=run&order=ascending`;

  test("a run appears, advances, and shows as interrupted when its process dies", async (t) => {
    const own = new Bench();
    t.after(() => own.close());
    own.write("endless.json", ENDLESS);
    const { url } = await own.serve();
    await browser.visit(url, {}, async (page) => {
      await sees(page, "h1", "No runs yet");
      const run = own.start("run endless.json --threads 1");
      await sees(page, "#run-1 .pill", "running");
      await page.getByRole("link", { name: "endless" }).click();
      await sees(page, "#curve path.line");
      const round = Number(await page.getByRole("slider", { name: "Round" }).inputValue());
      await page.waitForFunction(
        (round) => document.querySelector("[type=range]").value > round,
        round,
      );
      await sees(page, "#figures", /left · [\d,.]+ rounds\/s/);
      await stop(run);
      await sees(page, ".heading .pill", "interrupted");
    });
  });

  test("a run that ends keeps its row as it is until a click is over", async (t) => {
    const own = new Bench();
    t.after(() => own.close());
    own.write("endless.json", ENDLESS);
    await browser.visit((await own.serve()).url, {}, async (page) => {
      const run = own.start("run endless.json --threads 1");
      await sees(page, "#run-1 .pill", "running");
      await page.getByLabel("Select run 1").hover();
      await page.mouse.down();
      await stop(run);
      await sees(page, ".tabs button", "interrupted");
      assert.equal((await texts(page, "#run-1 .pill"))[0], "running");
      await page.mouse.up();
      await sees(page, "#run-1.chosen .pill", "interrupted");
    });
  });

  test("a stopped or interrupted run is credited only with what it reached", async () => {
    await browser.visit(at("stopped"), {}, async (page) => {
      await sees(page, "#figures", /30 s.*2 of 5\sencounters/);
      await sees(page, ".heading", "by stop.seconds");

      const { progress, encounters, wall_seconds, bytes_sent, sim_seconds } = kinds.interrupted;
      const computed = Math.round(progress * encounters);
      await page.goto(at("interrupted"));
      await sees(page, "#figures", `${computed.toLocaleString("en")} of 100,000`);
      await sees(page, `[type=range][max="${computed}"]`);
      const [figures] = await texts(page, "#figures");
      const rate = figures.match(/([\d,.]+) encounters\/s/)[1].replaceAll(",", "");
      assert.ok(Math.abs((rate * wall_seconds) / computed - 1) < 0.01, figures);
      // Each encounter sends two models of 68,355 weights, unless it is cut short or missed.
      const [, size, prefix] = figures.match(/Sent([\d.]+) (k|M|G|)B/);
      const sent = size * 1000 ** " kMG".indexOf(prefix || " ");
      assert.ok(sent <= computed * 2 * 4 * 68_355 * 1.01 && sent < bytes_sent, figures);
      assert.ok(kinds.interrupted.computed.sim_seconds < sim_seconds);
    });
  });

  test("a killed run of 0.1.0 goes as far as its last score, which comes with its time", async () => {
    // Its records reach round 900. It was last scored after 600 rounds of 5 s.
    await browser.visit(`${urls.released}#/`, {}, async (page) => {
      await sees(page, "#run-2 td:last-child", "at round 600, 50 min");
      await page.goto(`${urls.released}#/runs/2`);
      await sees(page, "#figures", /at round 600, 50 min, on test.*Simulated50 min.*600 of 3,000/);
      await sees(page, '[type=range][max="600"]');
    });
  });

  test("diverged, short and dry runs do not look finished", async () => {
    await browser.visit(oldestFirst, {}, async (page) => {
      const pills = (name) => texts(page, `#run-${kinds[name].run} td.optional .pill`);
      assert.deepEqual(await pills("sound"), ["finished"]);
      assert.deepEqual(await pills("stopped"), ["finished", "by stop.seconds"]);
      assert.deepEqual(await pills("dry"), ["dry run"]);
      assert.deepEqual(await pills("diverged"), ["diverged"]);
      assert.deepEqual(await pills("short"), ["short"]);
      await sees(page, `#run-${kinds.short.run} .row`, `${kinds.short.rounds * 10}%`);
      await sees(page, `#run-${kinds.dry.run}`, "not scored");
      await page.getByRole("button", { name: /^finished/ }).click();
      await page.locator(`#run-${kinds.dry.run}`).waitFor({ state: "detached" });
      assert.equal(await page.locator("#runs :is(.doubted, .diverged, .dry)").count(), 0);
    });
  });

  test("NaN is told from no score, and a diverged device leaves the others their colours", async () => {
    await browser.visit(at("diverged", "metric=loss"), {}, async (page) => {
      await sees(page, '#contacts .nan[data-device="1"]', "1: NaN");
      await sees(page, "#devices tr", /^1nanNaNdiverged/);
      const fills = await page
        .locator("#contacts [data-device] .dot")
        .evaluateAll((dots) => dots.map((dot) => dot.style.fill));
      // The ends of viridis are both among the four sound devices, and the huge loss is at the dark one.
      assert.ok(
        fills.slice(2).includes("rgb(253, 231, 37)") && fills.slice(2).includes("rgb(68, 1, 84)"),
        fills.join(),
      );
      assert.equal(fills[0], "rgb(68, 1, 84)");
      await page.goto(at("instant"));
      await sees(page, '#contacts [data-device="0"]:not(.nan)', "0: not scored");
    });
  });

  test("a broken run is marked on every page, and another split has its own column", async () => {
    await browser.visit(oldestFirst, {}, async (page) => {
      await sees(page, `#run-${kinds.lossy.run}`, "messages lost");
      await sees(page, `#run-${kinds.tuned.run}`, "accuracy on validation");
      await page.goto(at("lossy"));
      await sees(page, ".warning", "10 of 10 messages were lost");
      await page.goto(`${urls.kinds}#/compare?runs=${kinds.lossy.run},${kinds.tuned.run}`);
      await sees(page, "#comparison", "(test; warning: no_learning, messages_lost)");
      await sees(page, "#results thead", "Accuracy on testAccuracy on validation");
    });
  });

  test("a run without history opens each device's last state", async () => {
    await browser.visit(at("bare"), {}, async (page) => {
      await page.locator("#devices").getByRole("button", { name: "cy", exact: true }).click();
      const state = bench.call(`state ${kinds.bare.run} --db kinds.db --device cy`);
      await sees(
        page,
        "#inspector .facts",
        `${percent(state.score.metrics.accuracy)}Steps${state.train_steps}`,
      );
      await sees(page, "#devices .chosen", "cy");
      bench.call(`export ${kinds.bare.run} --db kinds.db --device cy --model last.safetensors`);
      assert.deepEqual(
        await browser.download("#inspector", "Download this model"),
        bench.read("last.safetensors"),
      );
    });
  });

  test("the timeline counts computing while sending once, and keeps a late axis in seconds", async () => {
    await browser.visit(at("pipeline"), {}, async (page) => {
      const answer = await fetch(`${urls.kinds}api/runs/${kinds.pipeline.run}/timeline`);
      const { from_seconds, to_seconds, lanes } = await answer.json();
      const busy = lanes.map((lane) => to_seconds - from_seconds - lane.waiting_seconds);
      assert.ok(lanes[1].computing_seconds + lanes[1].sending_seconds > busy[1] + 0.01);
      assert.ok(busy[0] >= busy[1]);
      const shown = await texts(page, "#timeline .lane > text:last-child");
      assert.equal(shown[1], duration(busy[1]));

      // Encounter 2 opens at 40 s.
      await page.goto(at("sound", "at=2&span=0.2"));
      await sees(page, "#timeline .note", "200 ms around");
      await sees(page, "#timeline svg", /Simulated time \(s\).*39\.9.*40\.0\d/);
    });
  });

  test("the timeline tells slow hardware from more work, and gives group and speed", async () => {
    await browser.visit(at("unequal"), {}, async (page) => {
      assert.deepEqual(await texts(page, "#timeline .straggler"), ["4× as slow"]);
      await sees(page, "#timeline .lane:has(.straggler) .label", "1 (slow, speed 0.25)");
      assert.deepEqual(await texts(page, "#timeline .burdened"), ["4× the work"]);
      await sees(page, "#timeline .lane:has(.burdened) .label", "2 (busy)");
    });
  });
}
