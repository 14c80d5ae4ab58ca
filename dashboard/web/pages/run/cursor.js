// The one cursor of a run's page: a slider, the arrow keys, and play.

import { isLoading } from "../../app/api.js";
import { h, valueOf } from "../../app/dom.js";
import { count, duration, short } from "../../app/format.js";
import { handleKeys } from "../../app/keys.js";
import { redraw } from "../../app/screen.js";
import { view } from "../../app/view.js";
import { iconButton } from "../../widgets/controls.js";

/** @import { Scene } from "./scene.js" */

const NAMES = { at: "Encounter index", round: "Round", time: "Seconds" };
/** A run of any length plays in about a minute at most. */
const [PLAY_MILLISECONDS, PLAY_STEPS] = [120, 500];

/** @type {Scene | undefined} */
let latest;
let player = 0;

/** @returns {Scene | undefined} */
const shownScene = () => (view.path === `/runs/${latest?.run.run}` ? latest : undefined);

/** @type {(scene: Scene) => number} */
const stepOf = ({ details, end }) => (details.cursor.unit === "time" ? end / PLAY_STEPS : 1);

handleKeys((event) => {
  const scene = shownScene();
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!scene || !(direction || event.key === " ")) return false;
  if (direction)
    scene.moveTo(scene.position + direction * stepOf(scene) * (event.shiftKey ? 10 : 1));
  else playOrPause(scene);
  return true;
});

/** @param {Scene} scene */
function playOrPause(scene) {
  if (player) return pause();
  if (scene.isAtEnd) scene.moveTo(0);
  player = window.setInterval(advance, PLAY_MILLISECONDS);
  redraw();
}

function pause() {
  clearInterval(player);
  player = 0;
  redraw();
}

function advance() {
  const scene = shownScene();
  if (!scene || scene.position >= scene.end) return pause();
  // A live run's parts are always loading something, and must not hold the cursor back.
  if (scene.run.status === "running" ? scene.graph.isLoading : isLoading()) return;
  scene.moveTo(scene.position + Math.max(stepOf(scene), scene.end / PLAY_STEPS));
}

/** @type {(scene: Scene) => import("../../app/dom.js").Child} */
export function cursorBar(scene) {
  latest = scene;
  const { position, isAtEnd, end } = scene;
  const { unit } = scene.details.cursor;
  /** @param {Event} event */
  const move = (event) => scene.moveTo(Number(valueOf(event)) || 0);
  const bounds = { min: 0, max: end, step: unit === "time" ? "any" : 1, value: position };
  const seconds = scene.graph.data?.moment.sim_seconds;
  const behind = `${(100 * position) / (end || 1)}%`;
  const style = {
    backgroundImage: `linear-gradient(90deg, var(--accent) ${behind}, var(--border) 0)`,
  };
  const isLive = scene.run.status === "running";
  return h(
    "div.cursor-bar",
    { role: "group", "aria-label": "Cursor" },
    iconButton(player ? "pause" : "play", player ? "Pause" : "Play", () => playOrPause(scene)),
    iconButton("left", "Step back", position > 0 && (() => scene.moveTo(position - stepOf(scene)))),
    iconButton("right", "Step on", !isAtEnd && (() => scene.moveTo(position + stepOf(scene)))),
    h("input", { type: "range", "aria-label": NAMES[unit], ...bounds, style, oninput: move }),
    h(
      "label.row",
      {},
      h("span.faint.optional", {}, NAMES[unit]),
      h("input", { type: "number", "aria-label": NAMES[unit], ...bounds, onchange: move }),
      h("span.faint.optional", {}, `of ${unit === "time" ? short(end) : count(end)}`),
    ),
    h(
      "span.clock",
      { title: "Simulated time", "aria-busy": scene.graph.isStale && "true" },
      seconds !== undefined && duration(seconds),
    ),
    h(
      "button.follow",
      { "aria-pressed": String(isAtEnd), onclick: () => scene.moveTo(end) },
      isLive ? "Live" : "End",
    ),
  );
}
