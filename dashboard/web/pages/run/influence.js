// Whose data has reached the device's model, and by which chain of encounters.

import { h } from "../../app/dom.js";
import { count, counted, duration, percent } from "../../app/format.js";
import { change, setting } from "../../app/view.js";
import { card } from "../../widgets/card.js";
import { meter, offsetIn, pager } from "../../widgets/controls.js";
import { empty, loaded } from "../../widgets/states.js";

/** @import { Resource } from "../../app/api.js" */
/** @import { Child } from "../../app/dom.js" */
/** @import { HandOver, Influence } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

/** @typedef {Resource<Influence> & { mistake?: string }} Lineage `mistake` is why the URL's source is not shown */

const PAGE = 60;
/** With more distances than this, only those of the page's sources are listed. */
const RINGS_MAX = 12;

/** @type {(scene: Scene) => Lineage | undefined} */
export function fetchInfluence(scene) {
  if (!scene.details.has_models) return undefined;
  const page = { offset: offsetIn("sources"), limit: PAGE };
  const query = { device: scene.device, ...scene.moment, source: setting("source"), ...page };
  /** @type {Resource<Influence>} */
  const influence = scene.fetch("influence", query);
  if (influence.status !== 404 || !query.source) return untilRead(influence);
  const farthest = untilRead(scene.fetch("influence", { ...query, source: null }, "farthest"));
  return { ...farthest, mistake: influence.error };
}

/** @type {(influence: Resource<Influence>) => Resource<Influence>} */
function untilRead(influence) {
  if ((influence.data?.progress ?? 1) < 1 && !influence.isLoading) influence.retry();
  return influence;
}

/** @type {(scene: Scene, influence: Lineage | undefined) => Child} */
export function influenceCard(scene, influence) {
  const data = influence?.data;
  const reach =
    data?.progress === 1 && `${count(data.total)} of ${counted(scene.run.devices, "device")}`;
  return card(
    "influence",
    {
      title: "Whose data is in this model",
      note: reach && ["Data from ", h("strong", {}, reach), ` has reached device ${scene.device}`],
      tools: pager("sources", PAGE, data?.total ?? 0, "sources", influence),
      source: influence,
    },
    influence?.mistake &&
      h("p.warning", { role: "alert" }, `${influence.mistake}. This is the farthest source.`),
    influence
      ? loaded(influence, (found) => content(scene, found))
      : empty("No model has been recorded."),
  );
}

/** @type {(scene: Scene, influence: Influence) => Child} */
function content(
  scene,
  { progress, total, by_hand_overs, sources, chain, chain_rest, are_owners_guessed },
) {
  if (progress < 1) {
    const text = `Reading the run's lineage, ${percent(progress)}`;
    return h("p.empty", {}, meter(progress, "Reading the lineage", "running"), text);
  }
  if (!total) return empty("No device's data has trained this model yet.");
  const source = chain ? (chain[0]?.sender ?? scene.device) : (setting("source") ?? "");
  const rings = by_hand_overs.map((all, hand_overs) => {
    const chips = sources
      .filter((each) => each.hand_overs === hand_overs)
      .map(({ device, jobs }) => {
        const title = `${device}: its samples are in ${counted(jobs, "job")} behind this model`;
        const props = { title, "aria-pressed": String(device === source) };
        return h("button.chip", { ...props, onclick: () => change({ source: device }) }, device);
      });
    const unlisted = all - chips.length;
    return (
      all > 0 &&
      (chips.length > 0 || by_hand_overs.length <= RINGS_MAX) &&
      h(
        "div",
        {},
        h("dt", {}, hand_overs ? counted(hand_overs, "hand-over") : "On the device"),
        h(
          "dd.chips",
          {},
          chips,
          unlisted > 0 &&
            h("small", {}, `${chips.length ? "+ " : ""}${counted(unlisted, "device")}`),
        ),
      )
    );
  });
  const notes = [
    chain?.some((step) => step.is_relayed) &&
      "A dashed device only carried it on, which is no further hand-over.",
    scene.details.has_verdicts &&
      "What the rule turned down counts too, since the rule weighed the others against it.",
    are_owners_guessed &&
      "This run has not recorded who held each sample, so a batch counts for the device that trained on it.",
  ];
  return [
    h("dl.rings", {}, rings),
    way(scene, source, chain, chain_rest),
    notes.map((note) => note && h("p.note", {}, note)),
  ];
}

/** @type {(scene: Scene, source: string, chain: HandOver[] | null, rest: number) => Child} */
function way(scene, source, chain, rest) {
  if (!chain)
    return h("p.way.note", {}, `The data of device ${source} has not reached this model.`);
  if (!chain.length) return h("p.way.note", {}, "The model was trained on this data right here.");
  /** @type {(device: string, isCarrier?: boolean) => Child} */
  const stop = (device, isCarrier) =>
    h(
      "button.stop",
      { class: isCarrier && "carrier", title: `Open ${device}`, onclick: () => scene.open(device) },
      device,
    );
  const steps = chain.map(
    ({ receiver, encounter, sim_seconds, held_from, is_relayed, is_samples }) => {
      const how = is_samples ? "its samples" : "handed on";
      const text = encounter === null ? how : `encounter ${count(encounter)}`;
      const jump = {
        title: `Open ${receiver} as its model first has what this step brought`,
        onclick: () => scene.jumpTo(Number(held_from), receiver, source),
      };
      return h(
        "li",
        {},
        h(
          "span.leg",
          {},
          held_from === null ? h("span", {}, text) : h("button.link", jump, text),
          h("small", {}, duration(sim_seconds)),
        ),
        stop(receiver, is_relayed),
      );
    },
  );
  return h(
    "ol.way",
    { "aria-label": "The shortest chain" },
    h("li", {}, stop(chain[0].sender)),
    steps,
    rest > 0 && h("li.leg", {}, h("span", {}, `${count(rest)} more`), h("small", {}, "hand-overs")),
  );
}
