import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Bench, download, sees, stop } from "./bench.js";

const [SCRIPT, FORMULA] = ["<script>alert(1)</script>", "=cmd()"];
const TRACE = `device_a,device_b,start,duration
ann,${FORMULA},0,10
ann,bob,20,10
bob,cy,40,10
cy,${SCRIPT},60,0.001
ann,cy,80,10
`;
const SCENARIO = {
  trace: { path: "trace.csv" },
  data: { dataset: "synthetic", samples: 150, features: 6, classes: 3 },
  model: { kind: "mlp", hidden: [5] },
  training: { batch_size: 8, learning_rate: 0.1 },
  algorithm: { kind: "gossip" },
  hardware: { seconds_per_step: 0.5 },
  network: { bits_per_second: 10000 },
  evaluation: { every_encounters: 1 },
};

const bench = new Bench();
let url, runs;

before(async () => {
  bench.write("trace.csv", TRACE);
  bench.write("five.json", SCENARIO);
  const settings = ["seed=1", "seed=2", "training.learning_rate=0.5"];
  runs = settings.map((setting) => bench.call(`run five.json --set ${setting}`));
  ({ url } = await bench.serve());
});
after(() => bench.close());

const cursor = (page) => page.getByRole("slider", { name: "Encounter index" });

test("a run appears, advances, and shows as interrupted when its process dies", async (t) => {
  const bench = new Bench();
  t.after(() => bench.close());
  bench.write("endless.json", {
    ...SCENARIO,
    trace: undefined,
    topology: { kind: "star", devices: 3 },
    algorithm: { kind: "fedavg", rounds: 10_000_000 },
    evaluation: { every_rounds: 20 },
  });
  const { url } = await bench.serve();
  await bench.visit(url, {}, async (page) => {
    await sees(page, "h1", "No runs yet");
    const run = bench.start("run endless.json --threads 1");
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

test("one cursor drives the curve, the graph and the inspector", async () => {
  await bench.visit(`${url}#/runs/1`, {}, async (page) => {
    await page.locator('#contacts [data-device="cy"] .dot').click();
    await sees(page, "#encounters li", /#4\s*with\s*ann/);
    const [line, dot] = [page.locator("#curve .cursor"), page.locator('[data-device="cy"] .dot')];
    const atEnd = [Number(await line.getAttribute("x1")), await dot.getAttribute("style")];

    await page.keyboard.press("ArrowLeft");
    await sees(page, "#encounters li:first-child", /#3.*lost outgoing/);
    await cursor(page).fill("2");
    await sees(page, "#encounters", "None so far");
    await sees(page, ".clock", "40 s");
    assert.ok(Number(await line.getAttribute("x1")) < atEnd[0]);
    assert.notEqual(await dot.getAttribute("style"), atEnd[1]);
    assert.equal(await page.locator("#contacts .link").count(), 2);

    await page.getByRole("button", { name: "Play" }).click();
    await sees(page, '.follow[aria-pressed="true"]');
    assert.equal(await cursor(page).inputValue(), "5");
  });
});

test("a device opened from the table shows its data's chain, and its link survives a reload", async () => {
  await bench.visit(`${url}#/runs/1`, {}, async (page) => {
    await page.locator("#devices").getByRole("button", { name: "cy", exact: true }).press("Enter");
    await cursor(page).fill("3");
    await page.getByLabel("Horizontal axis").selectOption("bytes_sent");
    await page.waitForURL(/device=cy&at=3&x=bytes_sent$/);
    await page.reload();
    await sees(page, "#influence", "3 of 5 devices");
    await sees(page, "#influence .way", /^annencounter 1.*bobencounter 2.*cy$/);
    await sees(page, "#curve svg", "Bytes sent (");
    assert.equal(await cursor(page).inputValue(), "3");
    assert.equal(await page.getByLabel("Device to inspect").inputValue(), "cy");
    assert.equal(await page.locator("#histogram .bar").count(), 3);

    bench.call("export 1 --device cy --at 3 --model cy.safetensors");
    const model = await download(page, "#inspector", "Download this model");
    assert.deepEqual(model, bench.read("cy.safetensors"));
  });
});

test("runs are filtered and compared, with seeds in one band", async () => {
  await bench.visit(url, {}, async (page) => {
    await page.getByLabel("Filter runs").fill("#2");
    await page.locator("#run-1").waitFor({ state: "detached" });
    await page.getByLabel("Filter runs").fill("");
    for (const run of [1, 3]) {
      await page.getByLabel(`Select run ${run}`).click();
      await sees(page, `#run-${run}.chosen`);
    }
    await page.getByRole("button", { name: "Compare 2 runs" }).click();
    await sees(page, "#differences tbody", /^training.learning_rate0.10.5$/);
    await sees(page, "#comparison path.line");
    assert.equal(await page.locator("#comparison path.line").count(), 2);

    await page.goto(`${url}#/compare?runs=1,2&x=encounter_index`);
    await sees(page, "#comparison", "Mean over seeds");
    assert.equal(await page.locator("#comparison path.line").count(), 1);
    const last = String(await download(page, "#comparison", "CSV"))
      .trim()
      .split("\n")
      .at(-1)
      .split(",");
    const [one, two] = runs.map((run) => run.metrics.accuracy);
    assert.deepEqual(last.slice(0, 4), ["five", "2", "5", "accuracy"]);
    assert.ok(Math.abs(last[4] - (one + two) / 2) < 1e-9);
    assert.ok(Math.abs(last[5] - Math.abs(one - two) / Math.SQRT2) < 1e-9);
  });
});

test("a broken run is marked on every page, and another split has its own column", async () => {
  bench.call("run five.json --db doubted.db --set network.loss_probability=0.99");
  bench.call(
    "run five.json --db doubted.db --set evaluation.on=validation --set data.validation_fraction=0.2",
  );
  const { url } = await bench.serve("--listen 127.0.0.1:0 --db doubted.db");
  await bench.visit(url, {}, async (page) => {
    await sees(page, "#run-1", "messages lost");
    await sees(page, "#run-2", "accuracy on validation");
    await page.goto(`${url}#/runs/1`);
    await sees(page, ".warning", "10 of 10 messages were lost");
    await page.goto(`${url}#/compare?runs=1,2`);
    await sees(page, "#comparison", "(test; warning: no_learning, messages_lost)");
    await sees(page, "#results thead", "Accuracy on testAccuracy on validation");
  });
});

test("names stay text in the page, in SVG and in CSV", async () => {
  await bench.visit(`${url}#/runs/1?device=${encodeURIComponent(SCRIPT)}`, {}, async (page) => {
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
        String(await download(page, chart, "SVG")),
      );
      assert.ok(found[0] === 0 && found[1].includes(SCRIPT), chart);
    }
    for (const chart of ["#contacts", "#timeline"]) {
      const cells = String(await download(page, chart, "CSV")).split(/[,\n]/);
      assert.ok(cells.includes(`'${FORMULA}`) && !cells.includes(FORMULA), chart);
    }
  });
});

test("no page is wider than a phone, and the theme follows the system until it is switched", async () => {
  await bench.visit(
    url,
    { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
    async (page) => {
      const pages = {
        "/": "#runs td",
        "/runs/1": "#timeline .lane",
        "/compare?runs=1,2,3": "path.line",
      };
      for (const [path, content] of Object.entries(pages)) {
        await page.goto(`${url}#${path}`);
        await sees(page, content);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360), path);
      }
      await page.getByRole("button", { name: "Use the light theme" }).click();
      await page.reload();
      await sees(page, 'html[data-theme="light"]');
    },
  );
});

test("a wrong link, and a dashboard that stops, are explained", async () => {
  const { url, server } = await bench.serve();
  await bench.visit(`${url}#/runs/9`, { expected: /Failed to load resource/ }, async (page) => {
    await sees(page, "h1", "There is no run 9");
    await page.goto(`${url}#/runs/latest?device=zed&at=nonsense`);
    await sees(page, "#inspector [role=alert]", 'run 3 has no device "zed"');
    await stop(server);
    await sees(page, ".offline", "reconnecting");
  });
});

test("a dashboard with a token asks for it", async () => {
  const token = "made-up-for-this-test";
  const { url } = await bench.serve(undefined, { SWARM_SIM_DASHBOARD_TOKEN: token });
  await bench.visit(`${url}#/runs/1`, { expected: /401/ }, async (page) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await sees(page, "#devices td", "ann");
  });
});
