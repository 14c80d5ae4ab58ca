// A folder with a store in it, the program's processes, and a browser that notes every error.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";

/** Only a broken page waits this long, even on a loaded machine. */
const PATIENCE_MILLISECONDS = 120_000;

export class Bench {
  folder = mkdtempSync(join(tmpdir(), "swarm-sim-"));
  processes = [];

  write(name, content) {
    const text = typeof content === "string" ? content : JSON.stringify(content);
    writeFileSync(join(this.folder, name), text);
  }

  read(name) {
    return readFileSync(join(this.folder, name));
  }

  call(words) {
    const options = { cwd: this.folder, stdio: "pipe" };
    return JSON.parse(
      execFileSync(process.env.SWARM_SIM, [...words.split(" "), "--json"], options),
    );
  }

  start(words, variables = {}) {
    const options = { cwd: this.folder, env: { ...process.env, ...variables } };
    const child = spawn(process.env.SWARM_SIM, words.split(" "), options);
    this.processes.push(child);
    return child;
  }

  async serve(flags = "--listen 127.0.0.1:0", variables = {}) {
    const server = this.start(`dashboard ${flags}`, variables);
    const [line] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
    assert.ok(Buffer.isBuffer(line), `the dashboard ended with status ${line}`);
    return { server, url: String(line).split(" ")[2] };
  }

  /** Fails if the page logs an error, other than those that match `expected`. */
  async visit(url, { expected, ...options }, steps) {
    this.browser ??= await chromium.launch({
      executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
      timeout: PATIENCE_MILLISECONDS,
    });
    const context = await this.browser.newContext({
      viewport: { width: 1400, height: 900 },
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MILLISECONDS);
    const page = await context.newPage();
    const errors = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.stack));
    page.on("dialog", (dialog) => errors.push(`a dialog: ${dialog.message()}`));
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) errors.push(request.url());
    });
    try {
      await page.goto(url);
      await steps(page);
    } finally {
      const unexpected = errors.filter((error) => !expected?.test(error));
      await context.close();
      assert.deepEqual(unexpected, []);
    }
  }

  async close() {
    await this.browser?.close();
    await Promise.all(this.processes.map(stop));
    rmSync(this.folder, { recursive: true });
  }
}

export async function stop(child) {
  if (child.exitCode === null && child.signalCode === null) {
    child.kill("SIGKILL");
    await once(child, "exit");
  }
}

export function sees(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor({ state: "attached" });
}

export async function download(page, selector, name) {
  const started = page.waitForEvent("download");
  await page.locator(selector).getByRole("button", { name }).click();
  return readFileSync(await (await started).path());
}
