// A browser that notes every error, and that can reach nothing but this machine's loopback.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { chromium, firefox } from "playwright-core";

/** Only a broken page waits this long, even on a loaded machine. */
const PATIENCE_MILLISECONDS = 120_000;

const FIREFOX_PREFERENCES = {
  "app.normandy.enabled": false,
  "app.update.enabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "extensions.update.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.proxy.failover_direct": false,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
  // A page cannot be given a dark system of its own there, so all of them have one.
  "layout.css.prefers-color-scheme.content-override": 0,
};

const LAUNCHERS = {
  chromium: (port) =>
    chromium.launch({
      executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
      args: [`--proxy-server=127.0.0.1:${port}`],
    }),
  firefox: (port) =>
    firefox.launch({
      // This is the stock browser, over WebDriver BiDi.
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
      env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
      firefoxUserPrefs: {
        ...FIREFOX_PREFERENCES,
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": port,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": port,
      },
    }),
};

export class Browser {
  /** The proxy for all but loopback. */
  deadEnd = createServer((socket) => socket.destroy());
  errors = [];

  /** The servers at the `lasting` addresses outlive all visits. */
  constructor(name, lasting) {
    this.name = name;
    this.lasting = lasting;
  }

  /** One page serves all visits, since Firefox takes seconds for a new one. */
  async open() {
    await once(this.deadEnd.listen(0, "127.0.0.1"), "listening");
    this.browser = await LAUNCHERS[this.name](this.deadEnd.address().port);
    const page = (this.page = await this.browser.newPage({
      colorScheme: "dark",
      reducedMotion: "reduce",
    }));
    page.setDefaultTimeout(PATIENCE_MILLISECONDS);
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
    page.on("pageerror", (error) => this.errors.push(error.stack || error.message));
    page.on("dialog", (dialog) => this.errors.push(`a dialog: ${dialog.message()}`));
    page.on("request", (request) => {
      if (!/^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url())) this.errors.push(request.url());
    });
  }

  /** Fails if the page logs an error, other than those that match `expected`. */
  async visit(url, { expected, width = 1400 }, steps) {
    const { page } = this;
    await page.setViewportSize({ width, height: 900 });
    try {
      await page.goto(url);
      await steps(page);
      assert.deepEqual(
        this.errors.filter((error) => !expected?.test(error)),
        [],
      );
    } finally {
      await page.mouse.move(0, 0);
      await page.evaluate(() => [localStorage, sessionStorage].forEach((each) => each.clear()));
      // Loading the app is most of a test's time, so it stays, on a page that has forgotten all.
      const home = this.lasting.find((address) => page.url().startsWith(address));
      await page.goto(home ? `${home}#/nowhere` : "about:blank");
      if (home) await sees(page, "h1", "There is no such page");
      this.errors = [];
    }
  }

  /** The file that a button saves. */
  async download(selector, name) {
    const { page } = this;
    const button = page.locator(selector).getByRole("button", { name });
    if (this.name === "chromium") {
      const [file] = await Promise.all([page.waitForEvent("download"), button.click()]);
      return readFileSync(await file.path());
    }
    // Firefox does not tell its driver of a download from memory, so the file is taken on its way.
    await page.evaluate(() => {
      window.saved = new Promise(
        (resolve) => (URL.createObjectURL = (blob) => (resolve(blob), "#")),
      );
      HTMLAnchorElement.prototype.click = () => {};
    });
    await button.click();
    return Buffer.from(
      await page.evaluate(async () => [
        ...new Uint8Array(await (await window.saved).arrayBuffer()),
      ]),
    );
  }

  /** Its rows of cells. No cell may have a comma. */
  async downloadCsv(selector) {
    return String(await this.download(selector, "CSV"))
      .trim()
      .split("\n")
      .map((row) => row.split(","));
  }

  async close() {
    await this.browser?.close();
    this.deadEnd.close();
  }
}

export function sees(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor({ state: "attached" });
}

/** Their texts, once there are any. */
export async function texts(page, selector) {
  await sees(page, selector);
  return (await page.locator(selector).allTextContents()).map((text) =>
    text.replace(/\s+/g, " ").trim(),
  );
}

/** Keeps back the answers to requests that have this text, until the function that it gives is called. */
export async function holdBack(page, text) {
  await page.evaluate((text) => {
    const [{ fetch }, gate] = [window, new Promise((resolve) => (window.release = resolve))];
    window.fetch = async (url, options) => (
      url.includes(text) && (await gate),
      fetch(url, options)
    );
  }, text);
  return () => page.evaluate(() => window.release());
}

export const percent = (share) => `${(100 * share).toFixed(1)}%`;
