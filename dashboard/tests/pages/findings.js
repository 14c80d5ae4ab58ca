// Scores in detail, attacks, privacy, what-ifs and the map.

import assert from "node:assert/strict";
import { test } from "node:test";
import { percent, sees, texts } from "../browser.js";
import { SCRIPT } from "../stores.js";

export function findings({ bench, browser, kinds, contributions, at }) {
  test("scores are shown by split, group and class, and each leads to its curve", async () => {
    await browser.visit(at("attacked"), {}, async (page) => {
      const { all_metrics, groups, classes } = kinds.attacked;
      const row = (name, part) =>
        name +
        ["", "train/"].map((split) => percent(all_metrics[`${split}${part}accuracy`])).join("");
      const rows = await texts(page, "#scores tbody tr");
      const byClass = Object.keys(classes).map((label) =>
        row(`class ${label}`, `classes/${label}/`),
      );
      assert.deepEqual(Object.keys(groups), ["bad"]);
      assert.deepEqual(rows, [
        row("all", ""),
        row("group badattackers", "groups/bad/"),
        ...byClass,
      ]);
      await page.locator("#scores tbody tr:last-child td:last-child button").click();
      await sees(page, "#curve svg", "Accuracy (train, class 2)");
    });
  });

  test("an attacker has its own score, and a group's score is only its members'", async () => {
    // Each group has one device, so its mean is that one's score.
    const { old, bad } = kinds.betrayed.groups;
    await browser.visit(at("betrayed", "device=cy"), {}, async (page) => {
      await sees(page, "#inspector .facts", `Accuracy${percent(bad.accuracy)}`);
      await sees(page, '#contacts [data-device="cy"]', `cy: ${percent(bad.accuracy)}`);
      await sees(page, "#devices .chosen strong", percent(bad.accuracy));
      await sees(page, "#scores tbody tr:first-child", /^all but attackers/);
      await sees(page, "#curve svg", "all but attackers");

      await page.getByLabel("Metric").selectOption("groups/old/accuracy");
      await sees(page, '#contacts [data-device="bob"]', "bob: not scored");
      const [, ...rows] = await browser.downloadCsv("#contacts");
      const scored = rows.filter((row) => row[1]).map(([name, it]) => `${name} ${percent(it)}`);
      assert.deepEqual([...new Set(scored)], [`ann ${percent(old.accuracy)}`]);
      await sees(page, "#devices thead", "Accuracy (group old)");
      const cells = await texts(page, "#devices td strong");
      assert.deepEqual(
        cells.filter((cell) => cell !== "–"),
        [percent(old.accuracy)],
      );
      const [, ...points] = await browser.downloadCsv("#curve");
      assert.deepEqual([...new Set(points.map((row) => row.slice(-2).join()))], ["cy,"]);
    });
  });

  test("a what-if says whose mean it compares, and which encounters it leaves out", async () => {
    await browser.visit(at("lacking", "device=ann"), {}, async (page) => {
      await sees(page, "#difference", /The mean is over the 4\sdevices with a score in both runs/);
      assert.deepEqual(await texts(page, "#encounters .chip.lost"), [
        "left out: the run is without this encounter",
        "left out: the run is without device bob",
      ]);
      assert.equal(await page.locator("#encounters button.aside").count(), 1);
      await sees(page, "#curve svg", "parent #");
      const [header, ...points] = await browser.downloadCsv("#curve");
      const ends = new Map(points.map((row) => [row[0], Number(row[header.indexOf("mean")])]));
      for (const { run, metrics } of [kinds.lacking, kinds.rarelyScored])
        assert.equal(percent(ends.get(run)), percent(metrics.accuracy));
      // Encounters 0 and 3 remain.
      await sees(page, "#contacts line.link");
      const [, ...rows] = await browser.downloadCsv("#contacts");
      assert.deepEqual([...new Set(rows.map((row) => row.at(-1)))].sort(), ["", "0", "3"]);
    });
  });

  test("attackers are marked, and a rule's verdicts are counted up to the cursor", async () => {
    await browser.visit(at("attacked"), {}, async (page) => {
      assert.deepEqual(await texts(page, "#contacts [data-device]:has(.attacker) .inside"), ["4"]);
      await sees(page, "#verdicts tbody tr:first-child", /^4badattacker: sign_flip4 of 40.0%$/);
      await sees(page, "#verdicts tbody tr:last-child", /0 of 420.0%$/);
      await page.getByRole("slider").fill("1");
      await sees(page, "#verdicts tbody tr:first-child", /^4.*1 of 1/);
      await sees(page, "#verdicts .note", "in 6 verdicts");
    });
  });

  test("ε is drawn over time", async () => {
    await browser.visit(at("private"), {}, async (page) => {
      await sees(page, "#privacy svg", "ε");
      const [header, ...rows] = await browser.downloadCsv("#privacy");
      const [start, middle, end] = rows.map((row) => Number(row[header.indexOf("mean")]));
      assert.ok(start === 0 && middle > 0 && middle < end);
      assert.ok(Math.abs(end - kinds.private.privacy.epsilon) < 1e-5);
    });
  });

  test("a what-if stands beside its parent, which has the ranking of contributions", async () => {
    await browser.visit(at("whatIf"), {}, async (page) => {
      const { before, after, devices } = kinds.whatIf.difference;
      await sees(page, "#difference tbody tr", `mean${percent(before)}${percent(after)}`);
      assert.deepEqual(
        await texts(page, "#difference td .name"),
        devices.map(({ device }) => device),
      );
      await sees(page, "#curve svg", `parent #${kinds.sound.run}`);

      await page.getByRole("link", { name: `Open #${kinds.sound.run}` }).click();
      const ranked = await texts(page, "#contributions td .name");
      assert.deepEqual(
        ranked,
        contributions.devices.map(({ device }) => device),
      );
      await sees(
        page,
        "#contributions td b",
        `${(100 * contributions.devices[0].value).toFixed(1)} pp`,
      );
      await sees(page, "#contributions .what-ifs", kinds.whatIf.name);
    });
  });

  test("a device and an encounter offer commands that a shell takes as they are", async () => {
    await browser.visit(at("sound", `device=${encodeURIComponent(SCRIPT)}`), {}, async (page) => {
      await sees(page, "#what-ifs pre", SCRIPT);
      await page.getByRole("button", { name: "What if it had not taken place?" }).click();
      const commands = [
        ...(await texts(page, "#what-ifs pre")),
        ...(await texts(page, "#encounters pre")),
      ];
      const made = commands.map((command) => bench.shell(command));
      bench.call(`delete ${made.map(({ run }) => run).join(" ")} --db kinds.db`);
      const omissions = [`device ${SCRIPT}`, `the data of ${SCRIPT}`, "encounter 3"];
      assert.deepEqual(
        made.map(({ name }) => name),
        omissions.map((what) => `sound without ${what}`),
      );
    });
  });

  test("no command is offered that the algorithm would refuse", async () => {
    await browser.visit(at("ring", "device=1"), {}, async (page) => {
      const [command, ...others] = await texts(page, "#what-ifs pre");
      assert.match(command, /--without-data=1/);
      assert.deepEqual(others, []);
      await page.goto(at("vertical", "device=1"));
      await sees(page, "#contributions", "nothing to rank");
      await sees(page, "#inspector .facts");
      assert.equal(await page.locator("#what-ifs, #contributions pre").count(), 0);
      await page.goto(at("short"));
      await sees(page, "#contributions", "This run ended short");
    });
  });

  test("devices move on the map with the cursor", async () => {
    await browser.visit(at("moving", "at=0"), {}, async (page) => {
      const x = async (device) =>
        Number(await page.locator(`#map [data-device="${device}"] .dot`).getAttribute("cx"));
      const bob = async () =>
        (200 * ((await x("bob")) - (await x("ann")))) / ((await x("cy")) - (await x("ann")));
      await sees(page, "#map .note", "at 0 s");
      assert.equal(await bob(), 0);
      // He comes within 30 m of Cy at 180 s.
      await page.getByRole("slider").fill("1");
      await sees(page, "#map .note", /devices at (2|3) min/);
      assert.ok([170, 180].includes(Math.round(await bob())));
    });
  });
}
