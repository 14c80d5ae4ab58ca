// The State API's answers, as far as the app uses them. /api/openapi.json explains each key.

/**
 * @typedef {object} Run
 * @property {string} run
 * @property {string} name
 * @property {"running" | "finished" | "failed" | "interrupted"} status
 * @property {{ kind: string, message: string }[]} warnings
 * @property {string | null} digest
 * @property {Record<string, string>} fingerprint
 * @property {string} backend
 * @property {number} devices
 * @property {number} encounters
 * @property {number | null} rounds
 * @property {{ sent: number, delivered: number, lost: number }} messages
 * @property {number} bytes_sent
 * @property {number} train_steps
 * @property {number} sim_seconds
 * @property {number} wall_seconds
 * @property {Record<string, number | null>} metrics
 * @property {Record<string, number | null>} all_metrics
 * @property {string | null} stopped_by
 * @property {number} [devices_diverged]
 * @property {string} [parent]
 * @property {string} [parent_digest]
 * @property {{ epsilon: Score, delta: number, unprotected: string[] }} [privacy]
 * @property {ScoredOn} scored_on
 * @property {number} progress
 * @property {string} started_at
 * @property {string} [error]
 */
/**
 * @typedef {{ split: string, samples?: number, samples_per_label?: number,
 *   goal_labels?: number }} ScoredOn
 */
/**
 * @typedef {Pick<Run, "rounds" | "messages" | "bytes_sent" | "train_steps" | "sim_seconds">
 *   & { encounter_index: number }} Reached
 */
/**
 * @typedef {Run & { algorithm: string | null, seed: string | null, label: string | null,
 *   reached: Reached, evaluated: Evaluated | null, rounds_planned: number | null,
 *   maximized: string[] }} ListedRun
 */

/**
 * @typedef {object} RunDetails
 * @property {Run} run
 * @property {{ unit: "at" | "round" | "time", end: number }} cursor
 * @property {number} cursor_reached
 * @property {Record<string, unknown>} scenario
 * @property {string} scenario_text
 * @property {string[]} labels
 * @property {string[]} inputs
 * @property {string | null} first_device
 * @property {boolean} has_server
 * @property {boolean} has_history
 * @property {boolean} has_states
 * @property {boolean} has_models
 * @property {boolean} has_positions
 * @property {boolean} has_verdicts
 * @property {Worker[]} workers
 */
/**
 * @typedef {{ name: string, threads: number, connected: boolean, jobs: number,
 *   busy_seconds: number, bytes_in: number, bytes_out: number }} Worker
 */

/** @typedef {number | null} Score */
/**
 * @typedef {{ evaluation: number, sim_seconds: number, encounter_index: number,
 *   round: number | null, bytes_sent: number, train_steps: number, wall_seconds: number,
 *   mean: Score, min: Score, p25: Score, p75: Score, max: Score, device_score: Score }} Point
 */
/** @typedef {{ metric: string | null, evaluations: number, points: Point[] }} Curve */

/** @typedef {{ sim_seconds: number, encounter_index: number, round: number | null }} Evaluated */
/** @typedef {{ group: string | null, speed: number | null, attack: string | null }} Role */
/** @typedef {Role & { device: string, score: Score, is_scored: boolean }} Node */

/**
 * @typedef {Node & { status: string, last_encounter: number | null,
 *   worker: string | null, train_steps: number, progress: number }} DeviceLine
 */
/** @typedef {{ total: number, evaluated: Evaluated | null, devices: DeviceLine[] }} DeviceTable */

/** @typedef {{ sim_seconds: number, encounter_index: number, evaluated: Evaluated | null }} Place */
/** @typedef {{ ends: [number, number], contacts: number, last_encounter: number | null }} Link */
/**
 * @typedef {{ moment: Place, metric: string | null, is_whole: boolean,
 *   nodes: Node[], links: Link[] }} ContactGraph
 */

/**
 * @typedef {Role & { device: string, computing: [number, number][], sending: [number, number][],
 *   computing_seconds: number, sending_seconds: number, waiting_seconds: number,
 *   busy_seconds: number, off: [number, number][],
 *   straggling: { cause: "hardware" | "work" | "transfers", factor: number }[] }} Lane
 */
/**
 * @typedef {{ from_seconds: number, to_seconds: number, span_seconds_max: number, total: number,
 *   lanes: Lane[] }} Timeline
 */

/**
 * @typedef {{ device: string, since_encounter_index: number, since_sim_seconds: number,
 *   train_steps: number, state: unknown, samples: number, label_counts: number[] | null,
 *   goal_labels: number[] | null, model: number, part?: number,
 *   score: Evaluated & { model: number | null, metrics: Record<string, Score> } | null }} DeviceState
 */
/**
 * @typedef {{ message: number, sender: string, receiver: string, kind: string | null,
 *   bytes: number, sent_seconds: number, delivered: boolean, is_under_way: boolean }} Message
 */
/**
 * @typedef {{ encounter: number, peer: string, start_seconds: number, end_seconds: number,
 *   missed: boolean, delivered: number, lost: number, under_way: number, is_open: boolean,
 *   messages: Message[] }} Encounter
 */
/**
 * @template T
 * @typedef {{ items: T[], next: number | null }} Earlier
 */

/**
 * @typedef {{ sender: string, receiver: string, encounter: number | null, sim_seconds: number,
 *   held_from: number | null, is_relayed: boolean, is_samples: boolean }} HandOver
 */
/**
 * @typedef {{ progress: number, total: number, by_hand_overs: number[], chain: HandOver[] | null,
 *   chain_rest: number, are_owners_guessed: boolean,
 *   sources: { device: string, hand_overs: number, jobs: number }[] }} Influence
 */
/** @typedef {{ ticket: string | null, is_waiting: boolean, jobs_done: number, jobs: number }} Download */

/** @typedef {{ moment: Place, all_metrics: Record<string, Score> }} Scores */
/** @typedef {Role & { device: string, judged: number, turned_down: number, share: Score }} Judged */
/** @typedef {{ verdicts: number, searched: number, total: number, senders: Judged[] }} Verdicts */
/**
 * @typedef {{ moment: Place, sim_seconds: number | null, in_degrees: boolean,
 *   bounds: [number, number][] | null, devices: (Node & { trail: [number, number][] })[] }} Positions
 */

/**
 * @typedef {{ device?: string, before: Score, after: Score, change: Score, seed_deviation: Score,
 *   exceeds_noise: boolean | null }} Change
 */
/** @typedef {Change & { metric: string, scored_on: string, seeds: number, devices: Change[] }} Difference */
/** @typedef {{ device: string, samples: number, value: Score, interval: Score[] | null }} Contribution */
/**
 * @typedef {{ method: string, metric: string, scored_on: string, seeds: number,
 *   orders: number | null, devices: Contribution[] }} Contributions
 */

/** @typedef {{ mean: Score, deviation: Score, interval: Score[] | null }} Spread */
/**
 * @typedef {{ label: string, runs: string[], scored_on: string, final: Spread | null,
 *   best: Spread | null, validation: Spread | null, chosen: boolean | null, sim_seconds: Spread,
 *   bytes_sent: Spread }} Summary
 */
/** @typedef {{ legend: string, points: [x: number, mean: Score, low: Score, high: Score][] }} MeanCurve */
/** @typedef {{ key: string, short_key: string, values: (string | null)[] }} Setting */
/**
 * @typedef {{ against: string, axes: string[], metrics: string[], is_maximized: boolean,
 *   notes: string[], curves: MeanCurve[], settings: Setting[] }} Overview
 */
/** @typedef {{ metric: string, rows: Summary[], overview: Overview }} Comparison */

export {};
