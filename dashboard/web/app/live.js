// The list of runs, kept up to date by server-sent events.

import { access, request, retryFailed } from "./api.js";
import { redraw } from "./screen.js";

/** @import { ListedRun, Run } from "./types.js" */

const RECONNECT_MILLISECONDS = 2000;
/** The server says something every second and a half, for as long as it can read the store. */
const SILENCE_MILLISECONDS = 5000;
let watchdog = 0;

/** @type {{ runs?: Map<string, ListedRun>, error?: string, isSilent?: boolean }} */
export const live = {};
/** @type {AbortController | undefined} */
let connection;

export function watchRuns() {
  // A browser opens only six connections to a host, so hidden tabs give theirs up.
  document.addEventListener("visibilitychange", connect);
  connect();
}

/**
 * @param {Run | undefined} run
 * @returns {string} text that changes whenever the run's records do
 */
export function versionOf(run) {
  return `${run?.status} ${run?.wall_seconds}`;
}

async function connect() {
  connection?.abort();
  clearTimeout(watchdog);
  if (document.hidden) return;
  const { signal } = (connection = new AbortController());
  while (!signal.aborted && !access.needsToken) {
    expectNews();
    const error = await listen(signal).then(
      () => "The dashboard has stopped.",
      (error) => (error instanceof TypeError ? "The connection was lost." : error.message),
    );
    if (signal.aborted) return;
    clearTimeout(watchdog);
    live.error = error;
    redraw();
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MILLISECONDS));
  }
}

function expectNews() {
  clearTimeout(watchdog);
  watchdog = window.setTimeout(() => {
    live.isSilent = true;
    redraw();
  }, SILENCE_MILLISECONDS);
}

/**
 * EventSource cannot send the token, so the stream is read here.
 * @param {AbortSignal} signal
 */
async function listen(signal) {
  const { body } = await request("events", {}, signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  const runs = new Map();
  let rest = "";
  for (let part; (part = await reader?.read()) && !part.done;) {
    expectNews();
    if (live.isSilent) redraw();
    live.isSilent = false;
    const events = (rest + part.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) {
      const data = event.split("\n").find((line) => line.startsWith("data:"));
      if (data) apply(runs, JSON.parse(data.slice("data:".length)));
    }
  }
}

/**
 * @param {Map<string, ListedRun>} runs
 * @param {{ changed?: ListedRun[], removed?: string[], error?: string }} news
 */
function apply(runs, { changed = [], removed = [], error }) {
  removed.forEach((id) => runs.delete(id));
  changed.forEach((run) => runs.set(run.run, run));
  if (live.error && !error) retryFailed();
  live.error = error;
  if (!error) live.runs = runs;
  redraw();
}
