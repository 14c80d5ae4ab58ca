// The frame around the pages, and which page the URL names.

import { access, forgetAll, useToken } from "./app/api.js";
import { h } from "./app/dom.js";
import { watchKeys } from "./app/keys.js";
import { live, watchRuns } from "./app/live.js";
import { show } from "./app/screen.js";
import { applyTheme, isDark, switchTheme } from "./app/theme.js";
import { view } from "./app/view.js";
import { comparePage } from "./pages/compare/page.js";
import { runPage } from "./pages/run/page.js";
import { runsPage } from "./pages/runs/page.js";
import { iconButton } from "./widgets/controls.js";
import { notice, skeleton } from "./widgets/states.js";

/** @import { Child } from "./app/dom.js" */

let shownPath = "";

/** @returns {Child} */
function page() {
  if (view.path !== shownPath) forgetAll();
  shownPath = view.path;
  if (access.needsToken) return tokenForm();
  if (!live.runs) return live.error ? notice("The runs cannot be read", live.error) : skeleton();
  const id = view.path.match(/^\/runs\/([^/]+)$/)?.[1];
  const run = id === "latest" ? [...live.runs.values()].at(-1) : live.runs.get(id ?? "");
  const isComparison = view.path === "/compare";
  document.title = `${run?.name ?? (isComparison ? "Comparison" : "Runs")} · swarm-sim`;
  if (run && id === "latest") location.replace(location.hash.replace("latest", run.run));
  else if (run) return runPage(run);
  else if (isComparison) return comparePage(live.runs);
  else if (view.path === "/") return runsPage(live.runs);
  else {
    const back = h("a.button", { href: "#/" }, "All runs");
    return notice(id ? `There is no run ${id}` : "There is no such page", "", back);
  }
  return skeleton();
}

/** @returns {Child} */
function tokenForm() {
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const form = new FormData(/** @type {HTMLFormElement} */ (event.target));
    useToken(String(form.get("token")).trim());
  };
  const field = { name: "token", type: "password", pattern: "\\s*[!-~]+\\s*", required: true };
  return notice(
    sessionStorage.getItem("token") ? "That token was refused" : "This dashboard needs a token",
    "It is the value of SWARM_SIM_DASHBOARD_TOKEN where the dashboard was started.",
    h(
      "form.row",
      { onsubmit },
      h("input", { ...field, autocomplete: "off", "aria-label": "Token" }),
      h("button.primary", {}, "Open"),
    ),
  );
}

/** @returns {Child} */
function topBar() {
  const running = [...(live.runs?.values() ?? [])].filter((run) => run.status === "running").length;
  const trouble = live.error ? "Offline" : live.isSilent && "Not answering";
  const status =
    trouble || (running ? `${running} running` : live.runs ? "Connected" : "Connecting");
  return h(
    "header.top",
    {},
    h("a.brand", { href: "#/" }, h("img", { src: "icon.svg", alt: "" }), "swarm-sim"),
    h("nav", {}, h("a", { href: "#/", "aria-current": view.path === "/" && "page" }, "Runs")),
    h("span.connection", { class: trouble ? "off" : running ? "busy" : "" }, status),
    iconButton(
      isDark() ? "sun" : "moon",
      `Use the ${isDark() ? "light" : "dark"} theme`,
      switchTheme,
    ),
  );
}

applyTheme();
watchKeys();
watchRuns();
show(() => [
  topBar(),
  live.runs &&
    (live.error || live.isSilent) &&
    h(
      "p.offline",
      { role: "alert" },
      live.error
        ? `${live.error} This is what was last seen; reconnecting.`
        : "The dashboard has stopped answering. This is what was last seen.",
    ),
  h("main", { id: `page${view.path}` }, page()),
]);
