// The contact graph, coloured by each device's latest score.

import { resource } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { count } from "../../app/format.js";
import { widthOf } from "../../app/screen.js";
import { layOut } from "../../charts/layout.js";
import { picture } from "../../charts/parts.js";
import { saveButtons } from "../../charts/saving.js";
import { linear } from "../../charts/scales.js";
import { card } from "../../widgets/card.js";
import { loaded } from "../../widgets/states.js";
import { dots, KEY_HEIGHT, scoredAt } from "./dots.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { ContactGraph, HandOver } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

const [LINKS_MAX, FRESH_LINKS, MARGIN, LABEL_HEIGHT] = [300, 8, 20, 10];

/** @type {WeakMap<ContactGraph, [number, number][]>} */
const layouts = new WeakMap();

/** @type {(scene: Scene, chain: HandOver[]) => Child} */
export function contactsCard(scene, chain) {
  const { graph, run } = scene;
  const { nodes = [], links = [], is_whole = true, moment } = graph.data ?? {};
  const rows = () => [
    [
      "device",
      scene.metric,
      "scored_at_seconds",
      "group",
      "attack",
      "peer",
      "contacts",
      "last_encounter",
    ],
    ...nodes.flatMap(({ device, score, is_scored, group, attack }, place) => {
      const own = links.filter(({ ends }) => ends.includes(place));
      const peers = own.map(({ ends: [a, b], contacts, last_encounter }) => [
        nodes[a === place ? b : a].device,
        contacts,
        last_encounter,
      ]);
      return (peers.length ? peers : [["", "", ""]]).map((peer) => [
        device,
        is_scored ? (score ?? NaN) : null,
        moment?.evaluated?.sim_seconds,
        group,
        attack,
        ...peer,
      ]);
    }),
  ];
  return card(
    "contacts",
    {
      title: "Contacts",
      note: [
        scoredAt(scene, moment),
        !is_whole && ` · ${count(nodes.length)} of ${count(run.devices)} devices`,
      ],
      source: graph,
      tools: saveButtons("contacts", `run-${run.run}-contacts`, rows, graph),
    },
    loaded(graph, (data) => {
      if (!data.is_whole) return drawing(scene, data, data, chain);
      // The devices keep their places as the cursor moves: those of the run's latest contacts.
      const version = `${run.status} ${Math.ceil(Math.log10(run.reached.messages.sent + run.reached.encounter_index + 1))}`;
      /** @type {import("../../app/api.js").Resource<ContactGraph>} */
      const basis = resource("layout", `runs/${run.run}/contacts`, {}, version);
      return loaded(basis, (laidOut) => drawing(scene, data, laidOut, chain));
    }),
  );
}

/** @type {(scene: Scene, graph: ContactGraph, basis: ContactGraph, chain: HandOver[]) => Child} */
function drawing(scene, { nodes, links }, basis, chain) {
  const layout = layouts.get(basis) ?? layOut(basis.nodes.length, basis.links);
  layouts.set(basis, layout);
  const width = widthOf("contacts");
  const height = width < 340 ? 300 : 338;
  const x = linear([0, 1], [MARGIN, width - MARGIN]);
  const y = linear([0, 1], [MARGIN, height - KEY_HEIGHT - MARGIN - LABEL_HEIGHT]);
  const places = layout.map(([across, down]) => [x(across), y(down)]);
  const radius = Math.max(4, Math.min(12, Math.sqrt((width * height) / nodes.length) / 5.5));

  /** @type {(ends: number[]) => Record<string, number>} */
  const between = ([a, b]) => ({
    x1: places[a][0],
    y1: places[a][1],
    x2: places[b][0],
    y2: places[b][1],
  });
  const lines = links.slice(0, LINKS_MAX).map(({ ends, last_encounter }, age) => {
    const isFresh = age < FRESH_LINKS && last_encounter !== null;
    const opacity = isFresh ? 1 - age / (FRESH_LINKS + 3) : 1;
    return h("line.link", { ...between(ends), class: isFresh && "fresh", style: { opacity } });
  });
  const way = chain
    .map((step) =>
      [step.sender, step.receiver].map((end) => nodes.findIndex((node) => node.device === end)),
    )
    .filter((ends) => !ends.includes(-1))
    .map((ends) => h("line.chain", between(ends)));
  const top = height - KEY_HEIGHT + 4;
  return picture(
    "Devices coloured by score, and their latest contacts",
    [width, height],
    {},
    h("g", {}, lines.reverse()),
    h("g", {}, way),
    dots(scene, nodes, places, { radius, top }),
    h(
      "g",
      {},
      way.length > 0 &&
        width > 290 && [
          h("line.chain", { x1: width - 84, x2: width - 66, y1: top + 8, y2: top + 8 }),
          h("text", { x: width - 61, y: top + 12 }, "data's way"),
        ],
    ),
  );
}
