// All runs, live.

import { command } from "../../app/commands.js";
import { h } from "../../app/dom.js";
import { count, counted } from "../../app/format.js";
import { joinIds, splitIds } from "../../app/ids.js";
import { standing } from "../../app/pace.js";
import { adjust, change, setting, withQuery } from "../../app/view.js";
import { offsetIn, pager, searchBox } from "../../widgets/controls.js";
import { commandLine } from "../../widgets/copying.js";
import { empty, notice } from "../../widgets/states.js";
import { orderOf, sortRows, table } from "../../widgets/table.js";
import { headline, runColumns } from "./columns.js";
import { held, holding } from "./holding.js";
import { sweepsIn } from "./sweeps.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { ListedRun } from "../../app/types.js" */

const PAGE = 25;
const STANDINGS = ["running", "finished", "doubted", "dry", "interrupted", "failed"];

/** @type {(known: Map<string, ListedRun>) => Child} */
export function runsPage(known) {
  const runs = [...known.values()];
  if (!runs.length) {
    const start = commandLine(command("run", "gossip-digits"));
    return notice("No runs yet", "Start one, and it appears here at once.", start);
  }
  const words = (setting("search") ?? "").toLowerCase().split(/\s+/);
  const found = runs.filter((run) => {
    const kinds = run.warnings.map(({ kind }) => kind);
    const text = [
      `#${run.run}`,
      run.name,
      run.label,
      run.algorithm,
      run.backend,
      standing(run),
      ...kinds,
    ];
    return words.every((word) => text.join(" ").toLowerCase().includes(word));
  });
  const matching = found.filter((run) => standing(run) === (setting("status") ?? standing(run)));
  const chosen = splitIds(setting("chosen"), [...known.keys()]).filter((id) => known.has(id));
  const columns = runColumns(matching, chosen);
  const order = orderOf(columns, "run");
  const sorted = sortRows(columns, matching, order);
  // An accuracy cannot be ranked against an error.
  const metrics = [...new Set(matching.map(headline))].sort();
  if (order.key === "score")
    sorted.sort((a, b) => metrics.indexOf(headline(a)) - metrics.indexOf(headline(b)));
  const listed = held(sorted, known);
  const page = listed.slice(offsetIn("from"), offsetIn("from") + PAGE);
  const hidden = chosen.filter((id) => !page.some((run) => run.run === id)).length;
  const compare = () => (location.hash = withQuery("/compare", { runs: joinIds(chosen) }));
  return [
    h("div.heading", {}, h("h1", {}, "Runs"), sweeps(runs)),
    h(
      "div.toolbar",
      {},
      searchBox("Filter runs", setting("search"), (search) => adjust({ search, from: null })),
      statusTabs(found),
      h(
        "div.selection.row",
        {},
        hidden > 0 && h("small", {}, `${count(hidden)} selected out of sight`),
        chosen.length > 0 &&
          h("button", { onclick: () => change({ chosen: null }) }, "Clear selection"),
        h(
          "button.primary",
          { disabled: chosen.length < 2, onclick: compare },
          chosen.length < 2 ? "Select runs to compare" : `Compare ${chosen.length} runs`,
        ),
      ),
    ),
    h(
      "section.card.flush",
      { id: "runs", "aria-label": "Runs", ...holding },
      page.length
        ? table(columns, page, {
            order,
            rowProps: (run) => ({
              id: `run-${run.run}`,
              class: chosen.includes(run.run) && "chosen",
            }),
          })
        : empty("No run matches."),
      pager("from", PAGE, listed.length, "runs"),
    ),
  ];
}

/** @type {(runs: ListedRun[]) => Child} */
function sweeps(runs) {
  const links = sweepsIn(runs).map(({ name, keys, ids }) => {
    const href = withQuery("#/compare", { runs: joinIds(ids) });
    const what = keys.length ? `${name} over ${keys.join(", ")}` : name;
    const text = `Sweep of ${what} · ${counted(ids.length, "run")} from #${ids[0]}`;
    return ids.length > 1 && h("a.chip", { href }, text);
  });
  return h("div.sweeps", {}, links.reverse());
}

/** @type {(runs: ListedRun[]) => Child} */
function statusTabs(runs) {
  const tabs = [undefined, ...STANDINGS].map((status) => {
    const found = runs.filter((run) => !status || standing(run) === status).length;
    const isChosen = status === setting("status");
    const props = {
      "aria-pressed": String(isChosen),
      onclick: () => change({ status, from: null }),
    };
    return (
      (found > 0 || isChosen || !status) &&
      h("button", props, status ?? "all", h("small", {}, count(found)))
    );
  });
  return h("div.tabs", { role: "group", "aria-label": "Status" }, tabs);
}
