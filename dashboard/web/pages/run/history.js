// A device's encounters and messages before the cursor, and what each carried or lost.

import { command } from "../../app/commands.js";
import { h } from "../../app/dom.js";
import { bytes, count, duration } from "../../app/format.js";
import { change, numberSetting, setting } from "../../app/view.js";
import { commandLine } from "../../widgets/copying.js";
import { empty, loaded } from "../../widgets/states.js";
import { canBeVaried } from "./contributions.js";
import { deviceLink } from "./names.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Earlier, Encounter, Message } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

const PAGE = 12;

/** @type {(scene: Scene) => Child} */
export function history(scene) {
  const { run, details } = scene;
  const hasStaticLinks = !run.encounters || details.has_server;
  return [
    run.encounters > 0 &&
      list(scene, "encounters", "before", (/** @type {Encounter} */ each) =>
        encounter(scene, each),
      ),
    hasStaticLinks &&
      list(scene, "messages", "messages_before", (/** @type {Message} */ each) =>
        single(scene, each),
      ),
  ];
}

/**
 * @template T
 * @param {Scene} scene
 * @param {"encounters" | "messages"} route
 * @param {string} name the setting that holds the page
 * @param {(item: T) => Child} entry
 * @returns {Child}
 */
function list(scene, route, name, entry) {
  const before = numberSetting(name);
  /** @type {import("../../app/api.js").Resource<Earlier<T>>} */
  const page = scene.fetch(route, { device: scene.device, ...scene.moment, before, limit: PAGE });
  const next = page.data?.next ?? null;
  return h(
    "section.history",
    { id: route, "aria-busy": page.isStale && "true" },
    h(
      "header",
      {},
      h("h3", {}, route === "encounters" ? "Encounters" : "Messages"),
      h(
        "span.saves",
        {},
        before !== undefined && h("button", { onclick: () => change({ [name]: null }) }, "Latest"),
        next !== null && h("button", { onclick: () => change({ [name]: next }) }, "Earlier"),
      ),
    ),
    loaded(page, ({ items }) =>
      items.length
        ? h("ol", {}, items.map(entry))
        : empty(next === null ? "None so far." : "None lately."),
    ),
  );
}

/** @type {(scene: Scene, encounter: Encounter) => Child} */
function encounter(scene, each) {
  const jump = { title: "Move the cursor here", onclick: () => scene.jumpTo(each.encounter + 1) };
  const unlisted = each.delivered + each.lost + each.under_way - each.messages.length;
  const length = each.is_open
    ? "still open"
    : `for ${duration(each.end_seconds - each.start_seconds)}`;
  const [when, index] = [`${duration(each.start_seconds)} · ${length}`, String(each.encounter)];
  const omission = omissionOf(scene, each);
  const canBeAsked = canBeVaried(scene) && !omission;
  const isAsked = canBeAsked && setting("without") === index;
  const ask = {
    "aria-expanded": String(isAsked),
    "aria-label": "What if it had not taken place?",
    title: "What if it had not taken place?",
    onclick: () => change({ without: isAsked ? null : index }),
  };
  return h(
    "li",
    {},
    h(
      "div.row",
      {},
      h("button.link", jump, `#${count(each.encounter)}`),
      h("span.faint", {}, "with"),
      deviceLink(scene, each.peer),
      h("small", {}, when),
      canBeAsked && h("button.aside", ask, "?"),
    ),
    h(
      "div.chips",
      {},
      each.missed && h("span.chip.lost", {}, omission ?? "missed: busy or off"),
      each.messages.map((message) => carried(scene, message)),
      unlisted > 0 &&
        h("span.chip", {}, `${count(unlisted)} more; ${count(each.lost)} lost in all`),
      !each.messages.length &&
        !each.missed &&
        h("small", {}, each.is_open ? "nothing so far" : "carried nothing"),
    ),
    isAsked && commandLine(command("what-if", scene.run.run, `--without-encounter=${index}`)),
  );
}

/** @type {(scene: Scene, encounter: Encounter) => string | undefined} */
function omissionOf({ details, device }, { encounter, peer }) {
  /** @type {{ devices?: (string | number)[], encounters?: number[] }} */
  const { devices = [], encounters = [] } = Object(details.scenario.without);
  const removed = [device, peer].find((label) => devices.map(String).includes(label));
  if (removed !== undefined) return `left out: the run is without device ${removed}`;
  return encounters.includes(encounter) ? "left out: the run is without this encounter" : undefined;
}

/** @type {(scene: Scene, message: Message) => Child} */
function single(scene, message) {
  const other = message.sender === scene.device ? message.receiver : message.sender;
  const when = h("small", {}, duration(message.sent_seconds));
  return h("li", {}, h("div.row", {}, deviceLink(scene, other), carried(scene, message), when));
}

/** @type {(scene: Scene, message: Message) => Child} */
function carried({ device }, { sender, kind, bytes: size, delivered, is_under_way }) {
  const [sent, received] = is_under_way
    ? ["sending", "awaiting"]
    : delivered
      ? ["sent", "got"]
      : ["lost outgoing", "lost incoming"];
  const text = `${sender === device ? sent : received} ${kind ?? "message"} · ${bytes(size)}`;
  return h(
    "span.chip",
    { class: is_under_way ? "under-way" : delivered ? sender !== device && "got" : "lost" },
    text,
  );
}
