// What all pages share: names, the connection, the history, and the size of a phone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Bench, stop } from "../bench.js";
import { sees, texts } from "../browser.js";
import { FORMULA, SCRIPT } from "../stores.js";

export function frame({ bench, browser, urls, at }) {
  test("names stay text in the page, in SVG and in CSV", async () => {
    await browser.visit(
      `${urls.five}#/runs/1?device=${encodeURIComponent(SCRIPT)}`,
      {},
      async (page) => {
        await sees(page, "#devices", SCRIPT);
        assert.equal(await page.locator("#app script").count(), 0);
        for (const chart of ["#curve", "#contacts", "#timeline"]) {
          await sees(page, `${chart} svg.chart`, SCRIPT);
          const found = await page.evaluate(
            (text) => {
              const xml = new DOMParser().parseFromString(text, "text/xml");
              return [
                xml.querySelectorAll("script, parsererror").length,
                xml.documentElement.textContent,
              ];
            },
            String(await browser.download(chart, "SVG")),
          );
          assert.ok(found[0] === 0 && found[1].includes(SCRIPT), chart);
        }
        for (const chart of ["#contacts", "#timeline"]) {
          const cells = String(await browser.download(chart, "CSV")).split(/[,\n]/);
          assert.ok(cells.includes(`'${FORMULA}`) && !cells.includes(FORMULA), chart);
        }
      },
    );
  });

  test("no page is wider than a phone, and the theme follows the system until it is switched", async () => {
    await browser.visit(`${urls.kinds}#/`, { width: 360 }, async (page) => {
      const pages = [
        [`${urls.kinds}#/`, "#runs td"],
        [at("sound"), "#contributions td"],
        [at("whatIf"), "#difference td"],
        [at("attacked"), "#verdicts td"],
        [at("moving"), "#map .node"],
        [`${urls.sweep}#/compare?runs=1-30`, "#heat-map .cell"],
      ];
      for (const [address, content] of pages) {
        await page.goto(address);
        await sees(page, content);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360), address);
      }
      await page.getByRole("button", { name: "Use the light theme" }).click();
      await page.reload();
      await sees(page, 'html[data-theme="light"]');
    });
  });

  test("a wrong link, and a dashboard that hangs or stops, are explained", async () => {
    const { url, server } = await bench.serve();
    await browser.visit(`${url}#/runs/9`, { expected: /Failed to load resource/ }, async (page) => {
      await sees(page, "h1", "There is no run 9");
      await sees(page, ".connection", "Connected");
      server.kill("SIGSTOP");
      await sees(page, ".connection", "Not answering");
      await sees(page, ".offline", "what was last seen");
      server.kill("SIGCONT");
      await sees(page, ".connection", "Connected");
      await stop(server);
      await sees(page, ".offline", "reconnecting");
    });
  });

  test("a mistyped device is told in one place, and the cards go on", async () => {
    const address = `${urls.five}#/runs/latest?device=zed&at=nonsense`;
    await browser.visit(address, { expected: /404/ }, async (page) => {
      await sees(page, "#inspector [role=alert]", 'run 3 has no device "zed"');
      const parts = [
        "#curve .line",
        "#contacts .dot",
        "#timeline .lane",
        "#influence .note strong",
        "#encounters li",
      ];
      for (const part of parts) await sees(page, part);
      assert.equal(await page.getByRole("alert").count(), 1);
      await page.getByLabel("Device to inspect").fill("cy");
      await page.keyboard.press("Enter");
      await sees(page, "#influence", "has reached device cy");
      await page.getByRole("button", { name: "Close this device" }).click();
      await sees(page, "#influence", `has reached device ${SCRIPT}`);
    });
  });

  test("Back undoes a choice or a whole drag, and only then leaves the run", async () => {
    await browser.visit(`${urls.five}#/`, {}, async (page) => {
      await page.locator("#run-1 a").click();
      await page.locator('#contacts [data-device="cy"] .dot').click();
      for (const index of ["4", "3", "2"]) await page.getByRole("slider").fill(index);
      await page.getByLabel("Metric").selectOption("loss");
      for (const hash of ["/runs/1?device=cy&at=2", "/runs/1?device=cy", "/runs/1", "/"]) {
        await page.evaluate(() => history.back());
        await page.waitForFunction((hash) => location.hash === `#${hash}`, hash);
      }
      assert.equal((await texts(page, "#runs tbody tr")).length, 3);
    });
  });

  test("the empty page's command works in any folder, and its run takes neither focus nor a click", async (t) => {
    const [own, elsewhere] = [new Bench(), new Bench()];
    t.after(() => Promise.all([own.close(), elsewhere.close()]));
    const { url } = await own.serve();
    await browser.visit(url, {}, async (page) => {
      const [command] = await texts(page, ".notice pre");
      elsewhere.shell(`${command} --set stop.seconds=1`);
      const box = page.getByLabel("Select run 1");
      const again = () => own.call("run gossip-digits --set stop.seconds=1");

      await box.focus();
      again();
      await sees(page, "#run-2");
      assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Select run 1");

      await box.hover();
      await page.mouse.down();
      again();
      await sees(page, ".tabs button", "all3");
      await page.mouse.up();
      await sees(page, "#run-1.chosen");
      await sees(page, "#run-3");
    });
  });

  test("a store of 0.1.0 shows", async () => {
    const runs = bench.call("runs --db released/swarm-sim.db");
    await browser.visit(`${urls.released}#/compare?runs=1-${runs.at(-1).run}`, {}, async (page) => {
      assert.equal((await texts(page, "#results a.chip")).length, runs.length);
      await page.goto(`${urls.released}#/runs/1`);
      for (const part of ["#curve svg", "#contacts .dot", "#devices td", "#influence .rings"])
        await sees(page, part);
      assert.equal(await page.locator(".problem").count(), 0);
    });
  });

  test("a dashboard with a token asks for it", async () => {
    const token = "made-up-for-this-test";
    const { url } = await bench.serve(undefined, { SWARM_SIM_DASHBOARD_TOKEN: token });
    await browser.visit(`${url}#/runs/1`, { expected: /401/ }, async (page) => {
      await page.getByLabel("Token").fill(token);
      await page.keyboard.press("Enter");
      await sees(page, "#devices td", "ann");
    });
  });
}
