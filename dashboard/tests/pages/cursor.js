// The cursor, and what is shown as lying before it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { holdBack, percent, sees, texts } from "../browser.js";

const slider = (page) => page.getByRole("slider");

export function cursor({ bench, browser, urls, five, kinds, at }) {
  test("one cursor drives the curve, the graph and the inspector", async () => {
    await browser.visit(`${urls.five}#/runs/1`, {}, async (page) => {
      await page.locator('#contacts [data-device="cy"] .dot').click();
      await sees(page, "#encounters li", /#4\s*with\s*ann/);
      const [line, dot] = [page.locator("#curve .cursor"), page.locator('[data-device="cy"] .dot')];
      const atEnd = [Number(await line.getAttribute("x1")), await dot.getAttribute("style")];

      await page.keyboard.press("ArrowLeft");
      await sees(page, "#encounters li:first-child", /#3.*lost outgoing/);
      await slider(page).fill("2");
      await sees(page, "#encounters", "None so far");
      await sees(page, ".clock", "40 s");
      assert.ok(Number(await line.getAttribute("x1")) < atEnd[0]);
      assert.notEqual(await dot.getAttribute("style"), atEnd[1]);
      assert.equal(await page.locator("#contacts .link").count(), 2);

      await page.getByRole("button", { name: "Play" }).click();
      await sees(page, '.follow[aria-pressed="true"]');
      assert.equal(await slider(page).inputValue(), "5");
    });
  });

  test("Space and the arrows drive the cursor after any control was used", async () => {
    await browser.visit(`${urls.five}#/runs/1?at=0`, {}, async (page) => {
      const menu = page.getByLabel("Metric");
      const uses = [
        () => page.getByRole("button", { name: "log y" }).click(),
        () => menu.focus().then(() => menu.selectOption("loss")),
        () => page.getByLabel("Find a device").press("Enter"),
        () => page.getByRole("spinbutton").press("Enter"),
      ];
      for (const [place, use] of uses.entries()) {
        await use();
        await page.keyboard.press("ArrowRight");
        await page.waitForFunction((at) => location.hash.includes(`at=${at}`), place + 1);
      }
      await page.getByRole("button", { name: "log x" }).click();
      await page.keyboard.press("Space");
      await sees(page, '.follow[aria-pressed="true"]');
      assert.match(page.url(), /log_y=1&metric=loss&log_x=1$/);
    });
  });

  test("another metric's numbers are neither drawn nor saved while its own are on their way", async () => {
    const cases = [
      ["runs/1", "#curve"],
      ["compare?runs=1,2", "#comparison"],
    ];
    for (const [path, card] of cases) {
      await browser.visit(`${urls.five}#/${path}`, {}, async (page) => {
        await sees(page, `${card} .line`);
        const release = await holdBack(page, "metric=loss");
        await page.getByLabel("Metric").selectOption("loss");
        await sees(page, ".skeleton");
        const stale = `${card} .line, #contacts .dot, #devices td, ${card} .saves button:enabled`;
        assert.equal(await page.locator(stale).count(), 0);
        await release();
        const [header, ...rows] = await browser.downloadCsv(card);
        const losses = five.slice(0, path === "runs/1" ? 1 : 2).map((run) => run.metrics.loss);
        const mean = losses.reduce((sum, loss) => sum + loss) / losses.length;
        assert.ok(Math.abs(rows.at(-1)[header.indexOf("mean")] - mean) < 1e-9);
      });
    }
  });

  test("a score comes with its time, says if it is another model's, and never lies ahead", async () => {
    // It is scored at 0, 35 and 70 s. Encounters 2, 3 and 4 open at 40, 60 and 80 s, and Bob trains in 1 and 2.
    await browser.visit(at("rarelyScored", "device=bob&at=2"), {}, async (page) => {
      const state = bench.call(
        `state ${kinds.rarelyScored.run} --db kinds.db --device bob --time 35`,
      );
      const facts = `Accuracy${percent(state.score.metrics.accuracy)}`;
      await sees(page, "#inspector .scored", /^Scored at index 2, 35 s$/);
      await sees(page, "#inspector .facts", facts);
      await slider(page).fill("3");
      await sees(page, "#inspector .scored", "Scored at index 2, 35 s: an earlier model");
      await sees(page, "#inspector .facts", facts);
      await sees(page, "#contacts .note", "Accuracy at index 2, 35 s");
      await slider(page).fill("4");
      await sees(page, "#inspector .scored", /^Scored at index 4, 1 min 10 s$/);
    });
  });

  test("nothing after the cursor is past, in an open encounter or in rounds that take no time", async () => {
    await browser.visit(at("overlapping", "device=bob&at=2"), {}, async (page) => {
      await sees(page, "#encounters li", "still open");
      const chips = await texts(page, "#encounters .chip");
      assert.deepEqual(chips.map((chip) => chip.split(" ")[0]).sort(), ["awaiting", "sending"]);

      await page.goto(at("instant", "device=0&round=0"));
      await sees(page, "#messages", "None so far");
      assert.equal(await page.locator("#contacts .link").count(), 0);
      await slider(page).fill("1");
      await sees(page, "#messages li");
      // The server sent the next round's model as it ended this one.
      const past = await texts(page, "#messages .chip");
      assert.deepEqual(
        past.map((chip) => chip.split(" ")[0]),
        ["awaiting", "sent", "got"],
      );
      await sees(page, "#contacts .note", "Accuracy at round 0");
    });
  });

  test("a run that ends in its first round has a cursor of seconds", async () => {
    await browser.visit(at("cutOff"), {}, async (page) => {
      await sees(page, '[type=range][aria-label="Seconds"][max="0.25"]');
    });
  });

  test("the wall-time axis has no steps, and a run is offered only the axes that it has", async () => {
    await browser.visit(`${urls.five}#/runs/1?x=wall_seconds`, {}, async (page) => {
      await sees(page, "#curve svg", "Wall time");
      const [header, ...rows] = await browser.downloadCsv("#curve");
      const times = new Set(rows.map((row) => row[header.indexOf("wall_seconds")]));
      const path = await page.locator("#curve .line").getAttribute("d");
      assert.ok(times.size < rows.length);
      assert.equal(path.split("L").length, times.size);
      // The first point drawn is the last of its batch, and so lies after the start.
      await slider(page).fill("0");
      await sees(page, "#curve rect.future");
      const veil = await page.locator("#curve rect.future").getAttribute("x");
      assert.ok(Number(veil) <= parseFloat(path.slice(1)) + 0.1);
      await page.goto(at("instant"));
      await sees(page, "#curve svg", "Round");
      const axes = await texts(page, '[aria-label="Horizontal axis"] option');
      assert.deepEqual(axes, ["Round", "Training steps", "Bytes sent", "Wall time"]);
    });
  });
}
