// The resolved scenario, ready to copy.

import { h } from "../../app/dom.js";
import { card } from "../../widgets/card.js";
import { copyButton } from "../../widgets/copying.js";

/** @type {(scene: import("./scene.js").Scene) => import("../../app/dom.js").Child} */
export function scenarioCard({ run, details: { scenario_text } }) {
  return card(
    "scenario",
    {
      title: "Scenario",
      note: "With every default",
      tools: copyButton(scenario_text),
    },
    h("pre", { tabindex: 0 }, scenario_text),
    run.digest && h("p.note.digest", {}, "Digest ", h("code", {}, run.digest)),
  );
}
