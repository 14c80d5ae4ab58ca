-- How a run's rows of `lineage` are packed.

ALTER TABLE runs ADD COLUMN lineage_format INTEGER NOT NULL DEFAULT 1;
