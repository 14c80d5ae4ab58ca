// What the parts of a run's page share: the run, the cursor, the device, and their data.

import { resource } from "../../app/api.js";
import { chooseMetric } from "../../app/format.js";
import { live, versionOf } from "../../app/live.js";
import { adjust, change, numberSetting, setting } from "../../app/view.js";

/** @import { Resource } from "../../app/api.js" */
/** @import { Settings } from "../../app/view.js" */
/** @import { ContactGraph, Curve, ListedRun, RunDetails } from "../../app/types.js" */

const FIRST_PAGES = { before: null, messages_before: null };
/** Up to here, the graph has every device. */
const NODES_MAX = 250;

/** @type {Set<string>} each run's labels that the server itself has given, and that need no check */
const offered = new Set();

/** @type {(run: ListedRun) => string | undefined} */
export const metricOf = (run) =>
  Object.hasOwn(run.all_metrics, setting("metric") ?? "")
    ? setting("metric")
    : chooseMetric(Object.keys(run.metrics));

export class Scene {
  /**
   * @param {ListedRun} run
   * @param {RunDetails} details
   */
  constructor(run, details) {
    this.run = run;
    this.details = details;
    const [{ unit, end }, reached] = [details.cursor, details.cursor_reached];
    /** The last place of the cursor. */
    this.end = reached;
    const wanted = (details.has_history ? numberSetting(unit) : undefined) ?? reached;
    /** The cursor, in the run's unit. */
    this.position = Math.min(unit === "time" ? wanted : Math.floor(wanted), reached);
    /** At the end, the cursor follows a run that goes on. */
    this.isAtEnd = this.position >= reached;
    /** @type {Settings} */
    this.moment = this.position >= end || !details.has_history ? {} : { [unit]: this.position };
    this.metric = metricOf(run);
    const named = setting("device");
    const check =
      named && !offered.has(`${run.run} ${named}`)
        ? resource("label", `runs/${run.run}/curve`, { device: named, points: 2 })
        : undefined;
    /** Why the device that the URL names cannot be opened. */
    this.mistake = check?.status === 404 ? check.error : undefined;
    /** The device that the user has opened. */
    this.opened = check && !check.data ? undefined : named;
    /** That one, or else the server, or else the run's first. */
    this.device = this.opened ?? (details.has_server ? "server" : details.first_device) ?? "";
    /** The names of the groups that attack. */
    this.attackers = Object.entries(Object(details.scenario.groups))
      .filter(([, group]) => group.attack)
      .map(([name]) => name);
    const parent = live.runs?.get(run.parent ?? "");
    /** The run of which this is a what-if. */
    this.parent = parent?.digest === run.parent_digest ? parent : undefined;
    /** @type {Resource<Curve>} */
    this.curve = this.fetch("curve", { metric: this.metric, device: this.opened });
    const centre = run.devices + Number(details.has_server) > NODES_MAX ? this.device : null;
    /** @type {Resource<ContactGraph>} */
    this.graph = details.has_history
      ? this.fetch("contacts", { metric: this.metric, device: centre, ...this.moment })
      : { isLoading: false, retry() {} };
  }

  /**
   * @template T
   * @param {string} route
   * @param {Settings} query
   * @param {string} [name] if the page asks the route twice
   * @returns {Resource<T>}
   */
  fetch(route, query, name = route) {
    return resource(name, `runs/${this.run.run}/${route}`, query, versionOf(this.run));
  }

  /**
   * A step of dragging or playing.
   * @param {number} position
   */
  moveTo(position) {
    const isTimed = this.details.cursor.unit === "time";
    adjust(this.#at(isTimed ? Number(position.toPrecision(9)) : position));
  }

  /**
   * @param {number} position
   * @param {string} [device] to open as well, with the same source of data
   * @param {string} [source]
   */
  jumpTo(position, device, source) {
    if (device) offered.add(`${this.run.run} ${device}`);
    change({ ...this.#at(position), ...(device && { device, source, sources: null }) });
  }

  /** @param {string} device one that the server has named */
  open(device) {
    offered.add(`${this.run.run} ${device}`);
    this.ask(device);
  }

  /** @param {string | null} device any text, or null to close the open one */
  ask(device) {
    change({ device, source: null, sources: null, ...FIRST_PAGES });
  }

  /**
   * @param {number} position
   * @returns {Settings}
   */
  #at(position) {
    const { unit } = this.details.cursor;
    const exact = unit === "time" ? position : Math.round(position);
    this.position = Math.min(Math.max(exact, 0), this.end);
    return { [unit]: position >= this.end ? null : this.position, ...FIRST_PAGES };
  }
}
