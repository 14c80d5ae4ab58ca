-- The final scores of a run's scenario with another seed, or without some devices' data.

CREATE TABLE trials (
    run    INTEGER NOT NULL,
    trial  TEXT NOT NULL,
    scores TEXT NOT NULL,
    PRIMARY KEY (run, trial)
);
