// Runs the tests of the pages in each browser, or in those that $BROWSERS names.

import { after, before, describe } from "node:test";
import { Bench } from "./bench.js";
import { Browser } from "./browser.js";
import { comparing } from "./pages/comparing.js";
import { cursor } from "./pages/cursor.js";
import { findings } from "./pages/findings.js";
import { frame } from "./pages/frame.js";
import { lineage } from "./pages/lineage.js";
import { standing } from "./pages/standing.js";
import { makeStores } from "./stores.js";

const bench = new Bench();
const made = await makeStores(bench).catch(async (error) => {
  await bench.close();
  throw error;
});
after(() => bench.close());

for (const name of (process.env.BROWSERS ?? "chromium firefox").split(" ")) {
  describe(name, () => {
    const browser = new Browser(name, Object.values(made.urls));
    before(() => browser.open());
    after(() => browser.close());
    for (const tests of [frame, standing, cursor, lineage, findings, comparing])
      tests({ bench, browser, ...made });
  });
}
