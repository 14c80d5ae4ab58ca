// When each device computed, sent and waited, around the cursor.

import { h } from "../../app/dom.js";
import { duration, role, short, TIME_UNITS } from "../../app/format.js";
import { widthOf } from "../../app/screen.js";
import { change, numberSetting } from "../../app/view.js";
import { bottomAxis, clipped, legend, picture, textWidth } from "../../charts/parts.js";
import { saveButtons } from "../../charts/saving.js";
import { linear } from "../../charts/scales.js";
import { card } from "../../widgets/card.js";
import { iconButton, offsetIn, pager } from "../../widgets/controls.js";
import { empty, loaded } from "../../widgets/states.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Lane, Timeline } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

const [PAGE, PITCH, ZOOM] = [25, 16, 3];
/** What follows the factor by which a straggler exceeds the median device, and the same for a phone. */
const CAUSES = {
  hardware: ["as slow", "slow"],
  work: ["the work", "work"],
  transfers: ["as long to send", "send"],
};
const DOINGS = /** @type {const} */ (["off", "computing", "sending"]);
const KEYS = ["computing", "sending", "waiting", "off"].map((name) => ({
  name,
  colour: `var(--${name})`,
  opacity: 1,
}));

/** @type {(scene: Scene) => Child} */
export function timelineCard(scene) {
  const page = { offset: offsetIn("lanes"), limit: PAGE };
  const query = {
    ...scene.moment,
    span_seconds: numberSetting("span"),
    device: scene.opened,
    ...page,
  };
  /** @type {import("../../app/api.js").Resource<Timeline>} */
  const timeline = scene.fetch("timeline", query);
  const {
    from_seconds = 0,
    to_seconds = 0,
    span_seconds_max = 0,
    lanes = [],
  } = timeline.data ?? {};
  const span = to_seconds - from_seconds;
  /** @type {(factor: number) => () => void} */
  const zoom = (factor) => () => change({ span: Number((span * factor).toPrecision(4)) });
  const rows = () => [
    ["device", "group", "speed", "doing", "start_seconds", "end_seconds"],
    ...lanes.flatMap((lane) =>
      DOINGS.flatMap((doing) =>
        lane[doing].map((ends) => [lane.device, lane.group, lane.speed, doing, ...ends]),
      ),
    ),
  ];
  const tools = span > 0 && [
    iconButton("minus", "Zoom out", span < span_seconds_max * 0.999 && zoom(ZOOM)),
    iconButton("plus", "Zoom in", span > 1e-5 && zoom(1 / ZOOM)),
    saveButtons("timeline", `run-${scene.run.run}-timeline`, rows, timeline),
  ];
  return card(
    "timeline",
    {
      title: "Timeline",
      note: span > 0 && `${duration(span)} around the cursor, the busiest first`,
      tools,
      source: timeline,
    },
    loaded(timeline, (data) =>
      span_seconds_max > 0
        ? [drawing(scene, data), pager("lanes", PAGE, data.total, "lanes", timeline)]
        : empty(
            "No simulated time has passed. The scenario's hardware and network give work its cost.",
          ),
    ),
  );
}

/** @type {(scene: Scene, timeline: Timeline) => Child} */
function drawing(scene, { from_seconds: from, to_seconds: to, lanes }) {
  const width = widthOf("timeline");
  const isNarrow = width < 500;
  /** @type {(lane: Lane) => string} */
  const nameOf = (lane) =>
    role(lane) && !isNarrow ? `${lane.device} (${role({ ...lane, attack: null })})` : lane.device;
  /** @type {(lane: Lane) => string} */
  const causesOf = ({ straggling }) =>
    straggling
      .slice(0, isNarrow ? 1 : undefined)
      .map(
        ({ cause, factor }) =>
          `${short(Number(factor.toPrecision(2)))}× ${CAUSES[cause][Number(isNarrow)]}`,
      )
      .join(", ");
  /** @type {(text: (lane: Lane) => string) => number} */
  const widest = (text) => Math.max(0, ...lanes.map((lane) => textWidth(text(lane))));
  const left = Math.min(width / 4, widest(nameOf)) + 12;
  const margin = isNarrow ? 52 + widest(causesOf) : 128 + Math.max(widest(causesOf), 70);
  const [right, floor] = [width - margin, lanes.length * PITCH + 2];
  const x = linear([from, to], [left, right]);
  // Short pieces of work are mere ticks, so each lane also has their sum, against the greatest.
  const most = Math.max(1e-9, ...lanes.map((lane) => lane.busy_seconds));
  const [sumLeft, sumWidth] = [right + (isNarrow ? 8 : 16), isNarrow ? 40 : 96];
  const rows = lanes.map((lane, place) => {
    const y = place * PITCH;
    const bars = DOINGS.map((doing) => {
      // Sending is a thinner bar on top, since a device can compute meanwhile.
      const [top, height] = doing === "sending" ? [y + 9, 5] : [y + 2, 12];
      const boxes = lane[doing].map(([start, end]) => {
        const length = Math.max(x(end) - x(start), 2).toFixed(1);
        return `M${x(start).toFixed(1)} ${top}h${length}v${height}h-${length}z`;
      });
      return h(`path.${doing}`, { d: boxes.join("") });
    });
    const times = [lane.computing_seconds, lane.sending_seconds, lane.waiting_seconds];
    // The time in which it did both counts once, as computing.
    const [computing, sending] = [times[0], lane.busy_seconds - times[0]].map(
      (seconds) => (seconds / most) * sumWidth,
    );
    const [computed, sent, waited] = times.map(duration);
    const verdict = causesOf(lane) || (!isNarrow && duration(lane.busy_seconds));
    const isSlow = lane.straggling.some(({ cause }) => cause === "hardware");
    const about = [role(lane), `computed ${computed}, sent ${sent}, waited ${waited}`].filter(
      Boolean,
    );
    return h(
      "g.lane",
      { class: lane.device === scene.opened && "open", onclick: () => scene.open(lane.device) },
      h("title", {}, `${lane.device}: ${about.join("; ")}`),
      h("text.end.label", { x: left - 8, y: y + 12 }, clipped(nameOf(lane), left - 12)),
      h("rect.waiting", { x: left, y: y + 2, width: Math.max(right - left, 0), height: 12, rx: 2 }),
      bars,
      h("rect.computing", { x: sumLeft, y: y + 4, width: computing, height: 8 }),
      h("rect.sending", { x: sumLeft + computing, y: y + 4, width: sending, height: 8 }),
      h(
        "text",
        {
          x: sumLeft + computing + sending + 6,
          y: y + 12,
          class: isSlow ? "straggler" : causesOf(lane) && "burdened",
        },
        verdict,
      ),
    );
  });
  const now = scene.graph.data?.moment.sim_seconds ?? -1;
  const hasAbsences = lanes.some((lane) => lane.off.length);
  const keys = legend(
    KEYS.filter(({ name }) => name !== "off" || hasAbsences),
    width,
    floor + 38,
  );
  return picture(
    "When each device computed, sent and waited",
    [width, floor + 38 + keys.height],
    {},
    h("g", {}, rows),
    bottomAxis({ name: "Simulated time", units: TIME_UNITS }, [from, to], [left, right], floor),
    h("text.name", { x: sumLeft, y: floor + 34 }, "In all"),
    keys.markup,
    now >= from &&
      now <= to &&
      h("rect.future", { x: x(now), y: 0, width: right - x(now), height: floor }),
    now >= from && now <= to && h("line.cursor", { x1: x(now), x2: x(now), y1: 0, y2: floor }),
  );
}
