//! The columns of each flat table, and where they come from.

use Stored::{Class, Device, Flag, Float, Integer, Nanoseconds, Split, Text};

use crate::{Run, StoreError};

pub(super) struct Query {
    pub name: &'static str,
    pub fields: &'static [Field],
    /// Two integers, by which the rows are sorted. Rows that share them stay in one batch.
    pub key: &'static str,
    /// Some or all of the next rows of run `?1` after the key `?2, ?3`, found without a scan.
    pub from: &'static str,
    pub check: fn(&Run) -> Result<(), StoreError>,
}

pub(super) struct Field {
    pub name: &'static str,
    pub sql: &'static str,
    pub stored: Stored,
    pub is_optional: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Stored {
    Integer,
    Float,
    Nanoseconds,
    Flag,
    Text,
    /// Its number.
    Device,
    /// These are parts of a score's name.
    Split,
    Class,
}

const fn field(name: &'static str, stored: Stored) -> Field {
    Field { name, sql: name, stored, is_optional: false }
}

impl Field {
    const fn of(self, sql: &'static str) -> Self {
        Self { sql, ..self }
    }

    const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }
}

const SIM_SECONDS: Field = field("sim_seconds", Nanoseconds).of("time_ns");

pub(super) static QUERIES: [Query; 11] = [
    Query {
        name: "scores",
        fields: &[
            field("evaluation", Integer),
            SIM_SECONDS,
            field("encounter_index", Integer),
            field("round", Integer).optional(),
            field("device", Device),
            field("split", Split).of("metric"),
            field("class", Class).of("metric").optional(),
            field("metric", Text),
            field("score", Float),
        ],
        key: "evaluation, device",
        from: "scores CROSS JOIN evaluations USING (run, evaluation) \
            WHERE run = ?1 AND (evaluation, device) > (?2, ?3) ORDER BY evaluation, device, metric",
        check: |_| Ok(()),
    },
    Query {
        name: "metrics",
        fields: &[
            field("evaluation", Integer),
            SIM_SECONDS,
            field("encounter_index", Integer),
            field("round", Integer).optional(),
            field("metric", Text),
            field("mean", Float),
            field("min", Float),
            field("max", Float),
            field("p10", Float),
            field("p25", Float),
            field("median", Float),
            field("p75", Float),
            field("p90", Float),
            field("bytes_sent", Integer),
            field("train_steps", Integer),
            field("wall_seconds", Float),
        ],
        key: "evaluation, ?3",
        from: "metrics CROSS JOIN evaluations USING (run, evaluation) \
            WHERE run = ?1 AND evaluation > ?2 ORDER BY evaluation, metric",
        check: |_| Ok(()),
    },
    Query {
        name: "messages",
        fields: &[
            field("message", Integer),
            field("encounter", Integer).optional(),
            field("sender", Device),
            field("receiver", Device),
            field("kind", Text).optional(),
            field("bytes", Integer).of("(bits + 7) / 8"),
            field("bits", Integer),
            field("sent_seconds", Nanoseconds).of("sent_ns"),
            field("ended_seconds", Nanoseconds).of("ended_ns"),
            field("delivered", Flag),
        ],
        key: "message, ?3",
        from: "messages WHERE run = ?1 AND message > ?2 ORDER BY message",
        check: Run::check_history,
    },
    Query {
        name: "encounters",
        fields: &[
            field("encounter", Integer),
            field("device_a", Device),
            field("device_b", Device),
            field("start_seconds", Nanoseconds).of("start_ns"),
            field("duration_seconds", Nanoseconds).of("duration_ns"),
            field("missed_a", Flag),
            field("missed_b", Flag),
        ],
        key: "encounter, ?3",
        from: "encounters WHERE run = ?1 AND encounter > ?2 ORDER BY encounter",
        check: Run::check_history,
    },
    Query {
        name: "states",
        fields: &[
            field("change", Integer),
            SIM_SECONDS,
            field("encounter_index", Integer),
            field("device", Device),
            field("cause", Integer).optional(),
            field("busy_seconds", Nanoseconds).of("busy_ns"),
            field("model", Integer),
            field("train_steps", Integer),
            field("state", Text)
                .of("(SELECT state FROM states WHERE (run, block, device, change) \
                = (?1, found.block, found.device, found.change))"),
            field("beacon", Text).optional(),
        ],
        key: "change, ?3",
        // One block is sorted at a time, and without its states, which may be large.
        from: "(SELECT block, device, change, time_ns, encounter_index, cause, busy_ns, model, \
                    train_steps, beacon FROM states \
                WHERE run = ?1 AND change > ?2 \
                    AND block = (SELECT min(block) FROM blocks WHERE run = ?1 AND last_change > ?2) \
                ORDER BY change LIMIT 32768) AS found ORDER BY change",
        check: |_| Ok(()),
    },
    Query {
        name: "usage",
        fields: &[
            field("device", Device),
            field("group", Text).of("group_name").optional(),
            field("speed", Float).of("ifnull(speed, 1.0)"),
            field("train_steps", Integer).of("ifnull(train_steps, 0)"),
            field("computing_seconds", Nanoseconds).of("ifnull(computing_ns, 0)"),
            field("sending_seconds", Nanoseconds).of("ifnull(sending_ns, 0)"),
            field("waiting_seconds", Nanoseconds).of("(SELECT time_ns FROM runs WHERE id = ?1) \
                - ifnull(computing_ns + sending_ns + off_ns, 0)"),
            field("off_seconds", Nanoseconds).of("ifnull(off_ns, 0)"),
            field("bytes_sent", Integer).of("ifnull(bytes_sent, 0)"),
            field("bytes_received", Integer).of("ifnull(bytes_received, 0)"),
            field("joules", Float).of("ifnull(joules, 0.0)"),
        ],
        key: "device, ?3",
        from: "devices LEFT JOIN usage USING (run, device) \
            WHERE run = ?1 AND device > ?2 ORDER BY device",
        check: Run::check_usage,
    },
    Query {
        name: "logs",
        fields: &[SIM_SECONDS, field("device", Device), field("name", Text), field("value", Float)],
        key: "entry, ?3",
        from: "logs WHERE run = ?1 AND entry > ?2 ORDER BY entry",
        check: |_| Ok(()),
    },
    Query {
        name: "verdicts",
        fields: &[
            SIM_SECONDS,
            field("device", Device),
            field("sender", Device),
            field("is_attacker", Flag),
            field("share", Float),
        ],
        key: "entry, ?3",
        from: "verdicts WHERE run = ?1 AND entry > ?2 ORDER BY entry",
        check: Run::check_verdicts,
    },
    Query {
        name: "devices",
        fields: &[
            field("device", Device),
            field("is_server", Flag).of("device >= (SELECT devices FROM runs WHERE id = ?1)"),
            field("samples", Integer).of("json_array_length(samples)"),
            field("label_counts", Text).optional(),
            field("goal_labels", Text).optional(),
        ],
        key: "device, ?3",
        from: "devices WHERE run = ?1 AND device > ?2 ORDER BY device",
        check: |_| Ok(()),
    },
    Query {
        name: "positions",
        fields: &[
            SIM_SECONDS,
            field("device", Device),
            field("x", Float),
            field("y", Float),
            field("in_degrees", Flag),
        ],
        key: "time_ns, device",
        from: "positions WHERE run = ?1 AND (time_ns, device) > (?2, ?3) ORDER BY time_ns, device",
        check: Run::check_positions,
    },
    Query {
        name: "presence",
        fields: &[field("device", Device), SIM_SECONDS, field("presence", Text)],
        key: "device, entry",
        from: "presence WHERE run = ?1 AND (device, entry) > (?2, ?3) ORDER BY device, entry",
        check: |_| Ok(()),
    },
];
