-- docs/store.md explains every table. Times are nanoseconds of simulated time.

CREATE TABLE runs (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    name               TEXT NOT NULL,
    status             TEXT NOT NULL CHECK (status IN ('running', 'finished', 'failed', 'interrupted')),
    error              TEXT,
    started_at         TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    version            TEXT NOT NULL,
    scenario           TEXT NOT NULL,
    layout             TEXT NOT NULL,
    backend            TEXT NOT NULL,
    hardware           TEXT NOT NULL,
    folder             TEXT NOT NULL DEFAULT (lower(hex(randomblob(4)))),
    devices            INTEGER NOT NULL,
    encounters         INTEGER NOT NULL,
    has_history        INTEGER NOT NULL,
    digest             TEXT,
    progress           REAL NOT NULL DEFAULT 0,
    wall_seconds       REAL NOT NULL DEFAULT 0,
    time_ns            INTEGER NOT NULL DEFAULT 0,
    encounter_index    INTEGER NOT NULL DEFAULT 0,
    rounds             INTEGER,
    messages_sent      INTEGER NOT NULL DEFAULT 0,
    messages_delivered INTEGER NOT NULL DEFAULT 0,
    messages_lost      INTEGER NOT NULL DEFAULT 0,
    bytes_sent         INTEGER NOT NULL DEFAULT 0,
    train_steps        INTEGER NOT NULL DEFAULT 0,
    encounters_missed  INTEGER NOT NULL DEFAULT 0,
    stopped_by         TEXT,
    non_finite         TEXT,
    report             TEXT,
    logged             TEXT NOT NULL DEFAULT '{}',
    counters           TEXT NOT NULL DEFAULT '{}'
) STRICT;

CREATE TABLE inputs (
    run    INTEGER NOT NULL,
    input  INTEGER NOT NULL,
    path   TEXT NOT NULL,
    bytes  INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (run, input)
) STRICT, WITHOUT ROWID;

CREATE TABLE devices (
    run          INTEGER NOT NULL,
    device       INTEGER NOT NULL,
    label        TEXT NOT NULL,
    samples      TEXT NOT NULL,
    held_out     TEXT,
    label_counts TEXT,
    goal_labels  TEXT,
    PRIMARY KEY (run, device)
) STRICT, WITHOUT ROWID;

CREATE TABLE labels (
    run   INTEGER NOT NULL,
    label INTEGER NOT NULL,
    name  TEXT NOT NULL,
    PRIMARY KEY (run, label)
) STRICT, WITHOUT ROWID;

CREATE TABLE encounters (
    run              INTEGER NOT NULL,
    encounter        INTEGER NOT NULL,
    device_a         INTEGER NOT NULL,
    device_b         INTEGER NOT NULL,
    start_ns         INTEGER NOT NULL,
    duration_ns      INTEGER NOT NULL,
    end_ns           INTEGER AS (start_ns + duration_ns),
    missed_a         INTEGER NOT NULL,
    missed_b         INTEGER NOT NULL,
    changes_at_close INTEGER NOT NULL,
    PRIMARY KEY (run, encounter)
) STRICT, WITHOUT ROWID;

-- A device's encounters, block by block. With the block first, a transaction touches the few pages
-- of the newest block rather than one page for every device, and a look-up is one seek a block.
CREATE INDEX encounters_by_a ON encounters (run, encounter >> 15, device_a);
CREATE INDEX encounters_by_b ON encounters (run, encounter >> 15, device_b);

CREATE TABLE messages (
    run       INTEGER NOT NULL,
    message   INTEGER NOT NULL,
    encounter INTEGER,
    sender    INTEGER NOT NULL,
    receiver  INTEGER NOT NULL,
    kind      TEXT,
    bits      INTEGER NOT NULL,
    carried   TEXT NOT NULL,
    sent_ns   INTEGER NOT NULL,
    flight_ns INTEGER NOT NULL,
    ended_ns  INTEGER AS (sent_ns + flight_ns),
    delivered INTEGER NOT NULL,
    PRIMARY KEY (run, message)
) STRICT, WITHOUT ROWID;

CREATE INDEX messages_by_encounter ON messages (run, encounter) WHERE encounter IS NOT NULL;

-- In blocks for the same reason: `block` is `change >> 15`.
CREATE TABLE states (
    run             INTEGER NOT NULL,
    block           INTEGER NOT NULL,
    device          INTEGER NOT NULL,
    change          INTEGER NOT NULL,
    encounter_index INTEGER NOT NULL,
    time_ns         INTEGER NOT NULL,
    busy_ns         INTEGER NOT NULL,
    cause           INTEGER,
    model           INTEGER NOT NULL,
    train_steps     INTEGER NOT NULL,
    stored_state    TEXT,
    state           TEXT AS (ifnull(stored_state, '{"model":"#' || model || '"}')),
    beacon          TEXT,
    PRIMARY KEY (run, block, device, change)
) STRICT, WITHOUT ROWID;

CREATE TABLE blocks (
    run         INTEGER NOT NULL,
    block       INTEGER NOT NULL,
    last_change INTEGER NOT NULL,
    from_ns     INTEGER NOT NULL,
    until_ns    INTEGER NOT NULL,
    PRIMARY KEY (run, block)
) STRICT, WITHOUT ROWID;

CREATE TABLE other_work (
    run      INTEGER NOT NULL,
    device   INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    end_ns   INTEGER NOT NULL,
    PRIMARY KEY (run, end_ns, device)
) STRICT, WITHOUT ROWID;

CREATE VIEW work AS
SELECT run, device, time_ns - busy_ns AS start_ns, time_ns AS end_ns FROM states WHERE busy_ns > 0
UNION ALL SELECT run, device, start_ns, end_ns FROM other_work;

CREATE TABLE presence (
    run      INTEGER NOT NULL,
    entry    INTEGER NOT NULL,
    device   INTEGER NOT NULL,
    time_ns  INTEGER NOT NULL,
    presence TEXT NOT NULL CHECK (presence IN ('on', 'off', 'gone')),
    PRIMARY KEY (run, device, entry)
) STRICT, WITHOUT ROWID;

CREATE TABLE usage (
    run            INTEGER NOT NULL,
    device         INTEGER NOT NULL,
    group_name     TEXT,
    speed          REAL NOT NULL,
    train_steps    INTEGER NOT NULL,
    computing_ns   INTEGER NOT NULL,
    sending_ns     INTEGER NOT NULL,
    off_ns         INTEGER NOT NULL,
    bytes_sent     INTEGER NOT NULL,
    bytes_received INTEGER NOT NULL,
    joules         REAL NOT NULL,
    PRIMARY KEY (run, device)
) STRICT, WITHOUT ROWID;

CREATE TABLE logs (
    run     INTEGER NOT NULL,
    entry   INTEGER NOT NULL,
    device  INTEGER NOT NULL,
    time_ns INTEGER NOT NULL,
    name    TEXT NOT NULL,
    value   REAL,
    PRIMARY KEY (run, entry)
) STRICT, WITHOUT ROWID;

CREATE TABLE rounds (
    run     INTEGER NOT NULL,
    round   INTEGER NOT NULL,
    time_ns INTEGER NOT NULL,
    changes INTEGER NOT NULL,
    PRIMARY KEY (run, round)
) STRICT, WITHOUT ROWID;

CREATE TABLE evaluations (
    run             INTEGER NOT NULL,
    evaluation      INTEGER NOT NULL,
    time_ns         INTEGER NOT NULL,
    encounter_index INTEGER NOT NULL,
    round           INTEGER,
    changes         INTEGER NOT NULL,
    bytes_sent      INTEGER NOT NULL,
    train_steps     INTEGER NOT NULL,
    wall_seconds    REAL NOT NULL,
    PRIMARY KEY (run, evaluation)
) STRICT, WITHOUT ROWID;

CREATE TABLE metrics (
    run        INTEGER NOT NULL,
    evaluation INTEGER NOT NULL,
    metric     TEXT NOT NULL,
    mean       REAL,
    min        REAL,
    max        REAL,
    p10        REAL,
    p25        REAL,
    median     REAL,
    p75        REAL,
    p90        REAL,
    PRIMARY KEY (run, evaluation, metric)
) STRICT, WITHOUT ROWID;

CREATE TABLE scores (
    run        INTEGER NOT NULL,
    evaluation INTEGER NOT NULL,
    device     INTEGER NOT NULL,
    metric     TEXT NOT NULL,
    score      REAL,
    PRIMARY KEY (run, evaluation, device, metric)
) STRICT, WITHOUT ROWID;

CREATE TABLE lineage (
    run       INTEGER NOT NULL,
    first_job INTEGER NOT NULL,
    jobs      INTEGER NOT NULL,
    packed    BLOB NOT NULL,
    PRIMARY KEY (run, first_job)
) STRICT;

CREATE TABLE checkpoints (
    run             INTEGER NOT NULL,
    checkpoint      INTEGER NOT NULL,
    jobs            INTEGER NOT NULL,
    encounter_index INTEGER NOT NULL,
    time_ns         INTEGER NOT NULL,
    bytes           INTEGER NOT NULL,
    PRIMARY KEY (run, checkpoint)
) STRICT, WITHOUT ROWID;

CREATE VIEW device_samples AS
SELECT run, device, label, each.value AS sample
FROM devices, json_each(devices.samples) AS each;

CREATE TABLE keeping (
    run                     INTEGER PRIMARY KEY,
    attempt                 INTEGER NOT NULL DEFAULT 1,
    checkpoints_url         TEXT,
    checkpoint_budget_bytes INTEGER NOT NULL,
    non_finite_job          INTEGER
) STRICT;

CREATE TABLE marks (
    run        INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL,
    events     INTEGER NOT NULL,
    hash       BLOB NOT NULL,
    time_ns    INTEGER NOT NULL,
    PRIMARY KEY (run, checkpoint)
) STRICT, WITHOUT ROWID;

CREATE TABLE reads (
    run         INTEGER NOT NULL,
    first_event INTEGER NOT NULL,
    numbers     BLOB NOT NULL,
    PRIMARY KEY (run, first_event)
) STRICT;

CREATE TABLE workers (
    run          INTEGER NOT NULL,
    name         TEXT NOT NULL,
    threads      INTEGER NOT NULL,
    connected    INTEGER NOT NULL,
    jobs         INTEGER NOT NULL,
    busy_seconds REAL NOT NULL,
    bytes_in     INTEGER NOT NULL,
    bytes_out    INTEGER NOT NULL,
    PRIMARY KEY (run, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE served (
    run    INTEGER NOT NULL,
    device INTEGER NOT NULL,
    worker TEXT NOT NULL,
    PRIMARY KEY (run, device)
) STRICT, WITHOUT ROWID;

-- The runs that sweeps made, so that a sweep finds them again.
CREATE TABLE points (
    run      INTEGER PRIMARY KEY,
    identity TEXT NOT NULL,
    label    TEXT NOT NULL
) STRICT;

CREATE INDEX points_by_identity ON points (identity);
