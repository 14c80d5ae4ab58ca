// The table of devices.

import { h } from "../../app/dom.js";
import * as format from "../../app/format.js";
import { adjust, setting } from "../../app/view.js";
import { card } from "../../widgets/card.js";
import { meter, offsetIn, pager, searchBox, statusPill } from "../../widgets/controls.js";
import { empty, loaded } from "../../widgets/states.js";
import { orderOf, table } from "../../widgets/table.js";
import { roleOf } from "./names.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { DeviceLine, DeviceTable } from "../../app/types.js" */

const PAGE = 15;

/** @type {(scene: import("./scene.js").Scene) => Child} */
export function devicesCard(scene) {
  const { run, metric } = scene;
  /** @param {string} device */
  const open = (device) => {
    scene.open(device);
    document.getElementById("inspector")?.scrollIntoView({ block: "start" });
  };
  /** @type {import("../../widgets/table.js").Column<DeviceLine>[]} */
  const columns = [
    {
      heading: "Device",
      key: "device",
      kind: "prose",
      cell: (line) =>
        h(
          "div.chips",
          {},
          h("button.link.name", { onclick: () => open(line.device) }, line.device),
          roleOf(line),
        ),
    },
    {
      heading: format.metricName(metric),
      key: "score",
      startsDescending: format.isMaximized(metric, run),
      kind: "number",
      cell: (line) =>
        h(
          "strong",
          { class: format.scoreOf(line) === null && "bad" },
          format.score(metric, format.scoreOf(line)),
        ),
    },
    { heading: "Status", cell: (line) => statusPill(line.status) },
    {
      heading: "Speed",
      kind: "number",
      cell: ({ speed }) => (speed === null ? format.NONE : format.short(speed)),
    },
    {
      heading: "Last encounter",
      kind: "number",
      cell: (line) =>
        line.last_encounter === null ? format.NONE : format.count(line.last_encounter),
    },
    { heading: "Worker", cell: (line) => line.worker ?? format.NONE },
    {
      heading: "Progress",
      key: "progress",
      cell: (line) =>
        h(
          "div.row",
          {},
          meter(line.progress, "Steps, against the most"),
          `${format.count(line.train_steps)} steps`,
        ),
    },
  ];
  const [order, search] = [orderOf(columns, "device"), setting("search")];
  const page = { offset: offsetIn("from"), limit: PAGE };
  /** @type {import("../../app/api.js").Resource<DeviceTable>} */
  const source = scene.fetch("devices", {
    metric,
    search,
    sort: order.key,
    descending: String(order.isDescending),
    ...page,
  });
  const evaluated = source.data?.evaluated;
  return card(
    "devices",
    {
      title: "Devices",
      note: [
        run.status === "running" ? "As they are now" : "At the end",
        !scene.isAtEnd && ", not at the cursor",
        evaluated && ` · scored at ${format.when(evaluated)}`,
      ],
      tools: searchBox("Find a device", search, (text) => adjust({ search: text, from: null })),
      source,
    },
    loaded(source, (data) => [
      data.total
        ? table(columns, data.devices, {
            order,
            rowProps: (line) => ({ class: line.device === scene.opened && "chosen" }),
          })
        : empty("No device matches."),
      pager("from", PAGE, data.total, "devices", source),
    ]),
  );
}
