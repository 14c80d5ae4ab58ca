-- SQLite before 3.37, as on Rocky Linux 9, cannot open a file with STRICT tables. The word changes
-- nothing on disk, so it is taken out of the definitions, as SQLite's page on ALTER TABLE describes.
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(replace(sql, ') STRICT,', ')'), ') STRICT', ')')
WHERE type = 'table' AND name IN (
    'runs', 'inputs', 'devices', 'labels', 'encounters', 'messages', 'states', 'blocks', 'other_work',
    'presence', 'usage', 'logs', 'rounds', 'evaluations', 'metrics', 'scores', 'lineage', 'checkpoints',
    'keeping', 'marks', 'reads', 'workers', 'served', 'points');
PRAGMA writable_schema = RESET;

-- The path beside which the log and the checkpoints lie, which a hard link cannot tell.
CREATE TABLE home (path TEXT NOT NULL);

-- A merged run is known again by its start and its first folder.
ALTER TABLE keeping ADD COLUMN first_folder TEXT;
CREATE INDEX runs_by_start ON runs (started_at);
