-- The share that an aggregation rule gave each received tensor.
CREATE TABLE verdicts (
    run         INTEGER NOT NULL,
    entry       INTEGER NOT NULL,
    device      INTEGER NOT NULL,
    time_ns     INTEGER NOT NULL,
    sender      INTEGER NOT NULL,
    is_attacker INTEGER NOT NULL,
    share       REAL,
    PRIMARY KEY (run, entry)
) WITHOUT ROWID;
