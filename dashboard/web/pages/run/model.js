// The download of a device's model as it was at the cursor.

import { request } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { count } from "../../app/format.js";
import { redraw } from "../../app/screen.js";
import { save } from "../../charts/saving.js";
import { icon, meter } from "../../widgets/controls.js";

/** @import { Download } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

const POLL_MILLISECONDS = 250;

/** @type {{ stop: AbortController, status?: Download } | undefined} */
let underWay;
/** @type {{ run: string, text: string } | undefined} */
let remark;

/** @type {(scene: Scene, isStale: boolean) => import("../../app/dom.js").Child} */
export function modelDownload(scene, isStale) {
  if (!scene.details.has_models) return null;
  const { is_waiting = false, jobs = 0, jobs_done = 0 } = underWay?.status ?? {};
  const rebuilding = jobs
    ? `Redoing job ${count(jobs_done)} of ${count(jobs)}`
    : "Reading the lineage";
  return h(
    "div.download",
    {},
    underWay
      ? h("button", { onclick: () => underWay?.stop.abort() }, "Cancel the download")
      : h(
          "button",
          { disabled: isStale, onclick: () => download(scene) },
          icon("download"),
          "Download this model",
        ),
    underWay && [
      meter(jobs ? jobs_done / jobs : 0, "Rebuilding the model", "running"),
      h("small", { role: "status" }, is_waiting ? "Waiting for its turn" : rebuilding),
    ],
    remark?.run === scene.run.run && h("p.warning", { role: "alert" }, remark.text),
  );
}

/** @param {Scene} scene */
async function download({ run: { run }, device, moment }) {
  const [ticket, stop] = [String(Math.random()), new AbortController()];
  /** @type {NonNullable<typeof underWay>} */
  const own = (underWay = { stop });
  remark = undefined;
  redraw();
  const poll = setInterval(async () => {
    /** @type {Download[]} */
    const all = await request("downloads").then(
      (answer) => answer.json(),
      () => [],
    );
    own.status = all.find((each) => each.ticket === ticket) ?? own.status;
    redraw();
  }, POLL_MILLISECONDS);
  try {
    const response = await request(`runs/${run}/model`, { device, ...moment, ticket }, stop.signal);
    const name = [
      "run",
      run,
      device.replace(/[^\p{L}\p{N}]/gu, "_"),
      ...Object.entries(moment).flat(),
    ];
    save(`${name.join("-")}.safetensors`, await response.blob());
    const text = response.headers.get("swarm-sim-warning");
    if (text) remark = { run, text };
  } catch (error) {
    if (!stop.signal.aborted) remark = { run, text: /** @type {Error} */ (error).message };
  }
  clearInterval(poll);
  underWay = undefined;
  redraw();
}
