// A folder with stores in it, and the program's processes.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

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

  /** Runs a command that a page offers, as a user's shell would. */
  shell(command) {
    const script = `swarm-sim() { "$SWARM_SIM" "$@"; }; ${command} --json`;
    return JSON.parse(execFileSync("bash", ["-c", script], { cwd: this.folder, stdio: "pipe" }));
  }

  /** Starts a run, and kills it once its row is as `isFarEnough` wants it. */
  async interrupt(words, store, isFarEnough) {
    const last = () => this.call(`runs --db ${store}`).at(-1);
    const [before, run] = [last().run, this.start(`run ${words} --db ${store} --threads 1`)];
    for (let row = last(); row.run === before || !isFarEnough(row); row = last()) {
      assert.equal(run.exitCode, null, "the run has ended by itself");
      await setTimeout(100);
    }
    await stop(run);
    return last();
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

  async close() {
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
