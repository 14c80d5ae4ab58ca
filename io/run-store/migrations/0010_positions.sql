-- Where devices were at some moments, in a trace of positions.
CREATE TABLE positions (
    run        INTEGER NOT NULL,
    time_ns    INTEGER NOT NULL,
    device     INTEGER NOT NULL,
    x          REAL NOT NULL,
    y          REAL NOT NULL,
    in_degrees INTEGER NOT NULL,
    PRIMARY KEY (run, time_ns, device)
) WITHOUT ROWID;
