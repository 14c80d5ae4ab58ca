// Finding runs, and comparing them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { percent, sees, texts } from "../browser.js";

export function comparing({ bench, browser, urls, five, kinds, mixed, sweep }) {
  const best = sweep.rows.reduce((best, row) => (row.final.mean > best.final.mean ? row : best));

  test("runs are filtered, selected and compared, with seeds in one band", async () => {
    await browser.visit(`${urls.five}#/`, {}, async (page) => {
      await page.getByLabel("Select run 2").click();
      await page.getByLabel("Filter runs").fill("#1");
      await sees(page, ".selection", "1 selected out of sight");
      await page.getByRole("button", { name: "Clear selection" }).click();
      await page.getByLabel("Filter runs").fill("");
      await sees(page, "#run-2:not(.chosen)");
      for (const run of [1, 3]) {
        await page.getByLabel(`Select run ${run}`).click();
        await sees(page, `#run-${run}.chosen`);
      }
      await page.getByRole("button", { name: "Compare 2 runs" }).click();
      assert.deepEqual(await texts(page, "#results th code"), ["learning_rate"]);
      assert.deepEqual((await texts(page, "#results .value")).sort(), ["0.1", "0.5"]);
      assert.equal(await page.locator("#comparison path.line").count(), 2);

      await page.goto(`${urls.five}#/compare?runs=1,2&x=encounter_index`);
      await sees(page, "#comparison", "Mean over seeds");
      const last = (await browser.downloadCsv("#comparison")).at(-1);
      const [one, two] = five.map((run) => run.metrics.accuracy);
      assert.deepEqual(last.slice(0, 4), ["five", "2", "5", "accuracy"]);
      assert.ok(Math.abs(last[4] - (one + two) / 2) < 1e-9);
      assert.ok(Math.abs(last[4] - last[5] - Math.abs(one - two) / Math.SQRT2) < 1e-9);
      await page.getByLabel("Gather seeds into bands").click();
      await sees(page, "#results .name", "five, run 2");
    });
  });

  test("repeated, dry and interrupted runs, and those on an edited trace, are no seeds", async () => {
    await browser.visit(`${urls.mixed}#/compare?runs=1-6`, {}, async (page) => {
      assert.deepEqual((await texts(page, "#results td:last-child")).sort(), [
        "#1#2",
        "#4",
        "#5",
        "#6",
      ]);
      const labels = bench.call("report 1-6 --db mixed.db").rows.map(({ label }) => label);
      assert.deepEqual((await texts(page, "#results .name")).sort(), labels.sort());
      await sees(
        page,
        "#row-1",
        percent((mixed[0].metrics.accuracy + mixed[1].metrics.accuracy) / 2),
      );
      await sees(page, ".warning", "run 3 repeats run 2");
    });
  });

  test("each sweep of a scenario has its own link", async () => {
    await browser.visit(`${urls.mixed}#/`, {}, async (page) => {
      assert.deepEqual(await texts(page, ".sweeps a"), [
        "Sweep of five over batch_size · 2 runs from #11",
        "Sweep of five over hidden · 2 runs from #9",
        "Sweep of five over batch_size · 2 runs from #7",
      ]);
      await page.getByRole("link", { name: /over hidden/ }).click();
      assert.deepEqual((await texts(page, "#results td:last-child")).sort(), ["#10", "#9"]);
    });
  });

  test("a column keeps the part of its key that says whom it is about", async () => {
    const runs = `${kinds.betrayed.run},${kinds.lacking.run}`;
    await browser.visit(`${urls.kinds}#/compare?runs=${runs}`, {}, async (page) => {
      const names = await texts(page, "#results th code");
      for (const name of ["groups.old.devices", "without.devices", "without.encounters"])
        assert.ok(names.includes(name), names.join());
    });
  });

  test("a band ends at the table's value, also where its seeds end apart", async () => {
    await browser.visit(
      `${urls.kinds}#/compare?runs=${kinds.drawn.run},${kinds.redrawn.run}`,
      {},
      async (page) => {
        const ends = [kinds.drawn, kinds.redrawn];
        const mean = (ends[0].metrics.accuracy + ends[1].metrics.accuracy) / 2;
        await sees(page, "#results td b", percent(mean));
        const [, , x, , y] = (await browser.downloadCsv("#comparison")).at(-1);
        assert.notEqual(ends[0].sim_seconds, ends[1].sim_seconds);
        assert.equal(Number(x), Math.max(...ends.map((run) => run.sim_seconds)));
        assert.ok(Math.abs(y - mean) < 1e-9);
      },
    );
  });

  test("a run that lacks the axis is named, and not drawn at 0", async () => {
    const address = `${urls.kinds}#/compare?runs=${kinds.sound.run},${kinds.instant.run}`;
    await browser.visit(`${address}&x=encounter_index`, {}, async (page) => {
      await sees(page, "#comparison", "Not drawn, for want of encounter index: instant.");
      for (const [axis, absent] of [
        ["sim_seconds", "simulated time: instant"],
        ["round", "round: sound"],
      ]) {
        await page.getByLabel("Horizontal axis").selectOption(axis);
        await sees(page, "#comparison", `for want of ${absent}.`);
        assert.equal(await page.locator("#comparison path.line").count(), 1);
      }
    });
  });

  test("on a phone, a sweep's best setting is found by sorting, under its whole name", async () => {
    await browser.visit(`${urls.sweep}#/`, { width: 360 }, async (page) => {
      await page.getByRole("button", { name: "Score" }).click();
      await sees(page, "#runs tbody tr:first-child", percent(best.final.mean));
      const scores = (await texts(page, "#runs td strong")).map(parseFloat);
      assert.deepEqual(
        scores,
        scores.toSorted((a, b) => b - a),
      );
      const fits = (all) => all.every((each) => each.scrollWidth <= each.clientWidth);
      assert.ok(await page.locator("#runs :is(.scroller, td .name)").evaluateAll(fits));

      await page.getByRole("link", { name: /^Sweep of/ }).click();
      await sees(page, "#results tbody tr:first-child", best.label + percent(best.final.mean));
      assert.ok(
        await page
          .locator("#results td b")
          .first()
          .evaluate((cell) => cell.getBoundingClientRect().right <= 360),
      );
    });
  });

  test("a sweep's settings sort, any two make a heat map, and no two lines look alike", async () => {
    await browser.visit(`${urls.sweep}#/compare?runs=1-30`, {}, async (page) => {
      await page.locator("#results").getByRole("button", { name: "batch_size" }).click();
      await sees(page, "#results [aria-sort=ascending]", "batch_size");
      const sizes = await texts(page, "#results td:nth-child(4)");
      assert.deepEqual(
        sizes,
        ["2", "4", "8", "16", "32"].flatMap((size) => Array(6).fill(size)),
      );

      await page.getByLabel("Setting of the rows").selectOption("training.batch_size");
      await sees(
        page,
        '#heat-map svg[aria-label*="by training.batch_size and training.learning_rate"]',
      );
      for (const { label, final } of [sweep.rows[7], best]) {
        await sees(page, "#heat-map .cell", label + percent(final.mean));
      }
      assert.equal(await page.locator("#heat-map .cell").count(), 30);

      assert.equal(await page.locator("#comparison path.other").count(), 24);
      await page.goto(`${urls.sweep}#/compare?runs=1-30&lines=1-30`);
      await page.locator("#comparison path.other").first().waitFor({ state: "detached" });
      const styles = await page
        .locator("#comparison path.line")
        .evaluateAll((lines) => lines.map((line) => line.style.cssText));
      assert.equal(new Set(styles).size, 30);
    });
  });

  test("the heat map begins with two settings that were crossed", async () => {
    await browser.visit(`${urls.variants}#/compare?runs=1-6`, {}, async (page) => {
      await sees(page, '#heat-map svg[aria-label$="and training.learning_rate"]');
      assert.equal(await page.locator("#heat-map .cell").count(), 6);
    });
  });

  test("a log scale puts equal ratios equally far apart", async () => {
    await browser.visit(
      `${urls.five}#/compare?runs=1&metric=loss&x=encounter_index`,
      {},
      async (page) => {
        const rows = (await browser.downloadCsv("#comparison")).slice(2);
        for (const name of ["log x", "log y"]) await page.getByRole("button", { name }).click();
        await sees(page, '.toggle[aria-pressed="true"]', "log y");
        const path = await page.locator("#comparison path.line").getAttribute("d");
        const pixels = path
          .slice(1)
          .split("L")
          .map((point) => point.split(","));
        const share = (numbers) => (numbers[1] - numbers[0]) / (numbers.at(-1) - numbers[0]);
        for (const [axis, column] of [2, 4].entries()) {
          const wanted = share(rows.map((row) => Math.log(row[column])));
          assert.ok(Math.abs(share(pixels.map((point) => point[axis])) - wanted) < 0.003);
        }
      },
    );
  });
}
