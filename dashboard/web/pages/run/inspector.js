// One device, as it was at the cursor.

import { command } from "../../app/commands.js";
import { h, valueOf } from "../../app/dom.js";
import * as format from "../../app/format.js";
import { omissionsOf } from "../../app/omissions.js";
import { widthOf } from "../../app/screen.js";
import { setting } from "../../app/view.js";
import { clipped, picture } from "../../charts/parts.js";
import { saveButtons } from "../../charts/saving.js";
import { card, fact } from "../../widgets/card.js";
import { iconButton } from "../../widgets/controls.js";
import { commandLine } from "../../widgets/copying.js";
import { empty, loaded } from "../../widgets/states.js";
import { canBeVaried } from "./contributions.js";
import { history } from "./history.js";
import { modelDownload } from "./model.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { DeviceState } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

/** @type {(scene: Scene) => Child} */
export function inspectorCard(scene) {
  const { device, moment } = scene;
  /** @param {Event} event */
  const onchange = (event) => scene.ask(valueOf(event));
  const known = scene.graph.data?.nodes.map((node) => h("option", { value: node.device }));
  const chooser = [
    h("input.chooser", {
      list: "labels",
      "aria-label": "Device to inspect",
      value: setting("device") ?? device,
      "aria-invalid": scene.mistake && "true",
      onchange,
    }),
    h("datalist", { id: "labels" }, known),
    setting("device") && iconButton("close", "Close this device", () => scene.ask(null)),
  ];
  const { has_states, has_history } = scene.details;
  /** @type {import("../../app/api.js").Resource<DeviceState> | undefined} */
  const source = has_states ? scene.fetch("state", { device, ...moment }) : undefined;
  const absence = has_history
    ? "No device has been recorded yet."
    : "Its last state is kept once the run has finished.";
  return card(
    "inspector",
    { title: "Device", tools: chooser, source },
    scene.mistake &&
      h("p.warning", { role: "alert" }, `${scene.mistake}. This is device ${device}.`),
    source
      ? loaded(source, (data) => [
          facts(scene, data),
          data.part === undefined ? modelDownload(scene, Boolean(source.isStale)) : partNote(scene),
          histogram(scene, data),
          h("section", {}, h("header", {}, h("h3", {}, "State")), fields(data.state)),
          whatIfs(scene, data),
          has_history && history(scene),
        ])
      : empty(absence),
  );
}

/** @type {(scene: Scene, state: DeviceState) => Child} */
function facts({ metric: named, graph }, state) {
  const { score, since_encounter_index: encounter_index, since_sim_seconds: sim_seconds } = state;
  const metric = format.ungrouped(named ?? "");
  const own = score?.metrics ?? {};
  // An attacker's scores are stored under its group's name.
  const names = [metric, ...Object.keys(own).filter((name) => format.ungrouped(name) === metric)];
  const value = names.map((name) => own[name]).find((each) => each !== undefined);
  const isEarlier = score?.model !== state.model;
  const node = graph.data?.nodes.find(({ device }) => device === state.device);
  const scored =
    score && value !== undefined
      ? [`Scored at ${format.when(score)}`, isEarlier && h("strong", {}, ": an earlier model")]
      : "Not scored up to here";
  const hasClock = encounter_index > 0 || sim_seconds > 0;
  return [
    h(
      "dl.facts",
      {},
      fact(
        format.metricName(metric),
        h("span", { class: isEarlier && "faint" }, format.score(metric, value)),
      ),
      fact("Steps", format.count(state.train_steps)),
      fact("Samples", format.count(state.samples)),
    ),
    h("p.note.scored", {}, scored),
    hasClock &&
      h(
        "p.note.since",
        {},
        `Unchanged since ${format.when({ encounter_index, sim_seconds, round: null })}`,
      ),
    node && format.role(node) && h("p.note", {}, node.group && "Group ", format.role(node)),
  ];
}

/** @type {(scene: Scene) => Child} */
const partNote = (scene) =>
  h(
    "div.download",
    {},
    h("p.note", {}, "This device holds only a part of the model. The server has the whole of it."),
    h("button", { onclick: () => scene.open("server") }, "Open the server"),
  );

/** @type {(scene: Scene, state: DeviceState) => Child} */
function whatIfs(scene, { device, samples }) {
  const omissions = omissionsOf(scene.run.algorithm);
  if (!canBeVaried(scene) || !omissions.length || !samples || device === "server") return null;
  /** @type {(what: string) => Child} */
  const without = (what) =>
    commandLine(command("what-if", scene.run.run, `--without-${what}=${device}`));
  return h(
    "section",
    { id: "what-ifs" },
    h(
      "details",
      {},
      h(
        "summary",
        {},
        `Run again without ${omissions.length > 1 ? "it, or without " : ""}its data`,
      ),
      omissions.map(without),
    ),
  );
}

/** @type {(state: unknown) => Child} */
function fields(state) {
  const isRecord = typeof state === "object" && state !== null && !Array.isArray(state);
  const entries = isRecord ? Object.entries(state) : [["state", state]];
  const rows = entries.map(([name, value]) =>
    h("div", {}, h("dt", {}, String(name)), h("dd", {}, JSON.stringify(value))),
  );
  return h("dl.fields", {}, rows);
}

/** @type {(scene: Scene, state: DeviceState) => Child} */
function histogram({ details, run }, { device, label_counts: counts, goal_labels: goals }) {
  if (!counts?.some((count) => count > 0)) return null;
  const [width, floor] = [widthOf("inspector"), 62];
  const [pitch, most] = [width / counts.length, Math.max(1, ...counts)];
  /** @type {(label: number) => string} */
  const nameOf = (label) => details.labels[label] ?? String(label);
  const bars = counts.map((count, label) => {
    const [x, height] = [(label + 0.5) * pitch, Math.max(1, (count / most) * (floor - 16))];
    const isGoal = goals?.includes(label);
    const box = { x: x - pitch * 0.38, y: floor - height, width: pitch * 0.76, height, rx: 2 };
    return h(
      "g",
      {},
      h("title", {}, `${nameOf(label)}: ${format.counted(count, "sample")}`),
      h("rect.bar", { ...box, class: !count && "none" }),
      pitch >= 22 && count > 0 && h("text.middle", { x, y: box.y - 4 }, String(count)),
      pitch >= 12 && h("text.middle.name", { x, y: floor + 14 }, clipped(nameOf(label), pitch)),
      isGoal && h("rect.goal", { x: box.x, y: floor + 18, width: box.width, height: 2.5 }),
    );
  });
  const rows = () => [
    ["device", "label", "samples", "is_goal"],
    ...counts.map((count, label) => [device, nameOf(label), count, goals?.includes(label) ?? true]),
  ];
  return h(
    "section",
    { id: "histogram" },
    h(
      "header",
      {},
      h("h3", {}, "Labels", goals && h("span.faint", {}, " · goals underlined")),
      saveButtons("histogram", `run-${run.run}-labels`, rows, { data: counts }),
    ),
    picture("Samples of each label", [width, floor + 22], {}, bars),
  );
}
