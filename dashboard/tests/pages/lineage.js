// Whose data is in a model.

import assert from "node:assert/strict";
import { test } from "node:test";
import { holdBack, sees, texts } from "../browser.js";

export function lineage({ bench, browser, urls, kinds, at }) {
  test("a device opened from the table shows its data's chain, and its link survives a reload", async () => {
    await browser.visit(`${urls.five}#/runs/1`, {}, async (page) => {
      await page
        .locator("#devices")
        .getByRole("button", { name: "cy", exact: true })
        .press("Enter");
      await page.getByRole("slider").fill("3");
      await page.getByLabel("Horizontal axis").selectOption("bytes_sent");
      await page.waitForURL(/device=cy&at=3&x=bytes_sent$/);
      await page.reload();
      await sees(page, "#influence", "3 of 5 devices");
      await sees(page, "#influence .way", /^annencounter 1.*bobencounter 2.*cy$/);
      await sees(page, "#curve svg", "Bytes sent (");
      assert.equal(await page.getByRole("slider").inputValue(), "3");
      assert.equal(await page.getByLabel("Device to inspect").inputValue(), "cy");
      assert.equal(await page.locator("#histogram .bar").count(), 3);

      bench.call("export 1 --device cy --at 3 --model cy.safetensors");
      const model = await browser.download("#inspector", "Download this model");
      assert.deepEqual(model, bench.read("cy.safetensors"));
    });
  });

  test("a chain's link leads to where the data has arrived", async () => {
    // Two more encounters open while Ann's model is still on its way.
    await browser.visit(at("overlapping", "device=cy&source=ann"), {}, async (page) => {
      await page.locator("#influence .way").getByRole("button", { name: "encounter 1" }).click();
      await sees(page, "#influence", "has reached device bob");
      await sees(page, "#influence .way", /^annencounter 1.*bob$/);
      assert.equal(await page.getByRole("slider").inputValue(), "4");
    });
  });

  test("a step's link opens that step, although an earlier chain brought the same data", async () => {
    // Device 0's last model comes of the server's after round 3, which had all data since round 1.
    await browser.visit(at("instant", "device=0&source=1"), {}, async (page) => {
      await page.getByTitle("Open server as its model first has what this step brought").click();
      await sees(page, "#influence", "has reached device server");
      assert.equal(await page.getByRole("slider").inputValue(), "3");
      await page.goto(at("instant", "device=server&round=1"));
      await sees(page, "#influence:not([aria-busy])", /6 of 6\sdevices has reached device server/);
    });
  });

  test("in OppCL a peer is one hand-over away, however often the model was lent out since", async () => {
    await browser.visit(at("oppcl", "device=ann&source=bob"), {}, async (page) => {
      assert.deepEqual(await texts(page, "#influence .rings > div"), [
        "On the deviceann",
        "1 hand-overcybob",
      ]);
      await sees(page, "#influence .way", /^bobencounter 0.*ann$/);
    });
  });

  test("devices that only carry a value are told from hand-overs", async () => {
    await browser.visit(at("ring", "device=0&source=1"), {}, async (page) => {
      assert.deepEqual(await texts(page, "#influence .rings dt"), ["On the device", "1 hand-over"]);
      assert.deepEqual(await texts(page, "#influence .stop"), ["1", "2", "3", "0"]);
      assert.deepEqual(await texts(page, "#influence .stop.carrier"), ["2", "3"]);
      await sees(page, "#influence", "no further hand-over");
    });
  });

  test("samples that a pipeline's first stage reads are not shown as a message", async () => {
    await browser.visit(at("pipeline", "device=0&source=1"), {}, (page) =>
      sees(page, "#influence .way", /^1its samples.*0$/),
    );
  });

  test("a page past the last, an unknown source and a cursor of another kind are each put right or named", async () => {
    const address = at("attacked", "sources=60&judged=16&source=zz&at=1");
    await browser.visit(address, { expected: /404/ }, async (page) => {
      await page.waitForURL(/\?source=zz&at=1$/);
      assert.equal((await texts(page, "#influence .chip")).length, 6);
      assert.equal((await texts(page, "#verdicts tbody tr")).length, 6);
      await sees(page, "#influence [role=alert]", "zz");
      await sees(page, "#influence", "What the rule turned down counts too");
      await sees(page, ".warning", "at= does not apply to this run; use round=");
    });
  });

  test("the graph drops the data's way as soon as the cursor leaves its moment", async () => {
    await browser.visit(at("sound", "device=cy&source=ann"), {}, async (page) => {
      await sees(page, "#contacts line.chain");
      const release = await holdBack(page, "/influence");
      await page.getByRole("slider").fill("1");
      await sees(page, "#influence[aria-busy]");
      assert.equal(await page.locator("#contacts line.chain").count(), 0);
      await release();
    });
  });

  test("a pipeline has all its stages' data, and a stage offers no untrained model", async () => {
    await browser.visit(at("pipeline"), {}, async (page) => {
      await sees(page, "#influence", /2 of 2\sdevices has reached device server/);
      await page.locator('#contacts [data-device="1"] .dot').click();
      await sees(page, "#influence", /2 of 2\sdevices has reached device 1/);
      await sees(page, "#inspector", "holds only a part of the model");
      assert.equal(await page.getByRole("button", { name: "Download this model" }).count(), 0);
      await page.getByRole("button", { name: "Open the server" }).click();
      bench.call(
        `export ${kinds.pipeline.run} --db kinds.db --device server --model whole.safetensors`,
      );
      assert.deepEqual(
        await browser.download("#inspector", "Download this model"),
        bench.read("whole.safetensors"),
      );
    });
  });
}
