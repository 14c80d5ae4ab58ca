// One run.

import { resource } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { versionOf } from "../../app/live.js";
import { setting } from "../../app/view.js";
import { loaded } from "../../widgets/states.js";
import { contactsCard } from "./contacts.js";
import { contributionsCard } from "./contributions.js";
import { cursorBar } from "./cursor.js";
import { curveCard, privacyCard } from "./curve.js";
import { devicesCard } from "./devices.js";
import { differenceCard } from "./difference.js";
import { fetchInfluence, influenceCard } from "./influence.js";
import { inspectorCard } from "./inspector.js";
import { mapCard } from "./map.js";
import { scenarioCard } from "./scenario.js";
import { Scene } from "./scene.js";
import { scoresCard } from "./scores.js";
import { summary } from "./summary.js";
import { timelineCard } from "./timeline.js";
import { verdictsCard } from "./verdicts.js";
import { workersCard } from "./workers.js";

/** @type {(run: import("../../app/types.js").ListedRun) => import("../../app/dom.js").Child} */
export function runPage(run) {
  /** @type {import("../../app/api.js").Resource<import("../../app/types.js").RunDetails>} */
  const details = resource("run", `runs/${run.run}`, {}, versionOf(run));
  return [
    summary(run),
    loaded(details, (data) => {
      const scene = new Scene(run, data);
      const { has_history } = data;
      const influence = has_history ? fetchInfluence(scene) : undefined;
      const why = "This run keeps only its scores and its end, as recording.history is false.";
      const { unit } = data.cursor;
      const foreign = ["at", "round", "time"].find((key) => key !== unit && setting(key));
      return [
        foreign &&
          !setting(unit) &&
          h(
            "p.warning.aside",
            {},
            `The URL's ${foreign}= does not apply to this run; use ${unit}=.`,
          ),
        has_history ? cursorBar(scene) : h("p.warning.aside", {}, why),
        h(
          "div.board",
          { class: !has_history && "bare" },
          curveCard(scene),
          has_history && contactsCard(scene, (!influence?.isStale && influence?.data?.chain) || []),
          inspectorCard(scene),
          h(
            "div.stack",
            { id: "findings" },
            differenceCard(scene),
            mapCard(scene),
            scoresCard(scene),
            verdictsCard(scene),
            privacyCard(scene),
            has_history && [influenceCard(scene, influence), timelineCard(scene)],
          ),
          h("div.stack", { id: "lists" }, devicesCard(scene), contributionsCard(scene)),
          h("div.stack", { id: "provenance" }, workersCard(scene), scenarioCard(scene)),
        ),
      ];
    }),
  ];
}
