-- What else a run was scored on, and the run of which it is a what-if.

ALTER TABLE runs ADD COLUMN scoring TEXT NOT NULL DEFAULT '{}';
ALTER TABLE runs ADD COLUMN parent INTEGER;
ALTER TABLE runs ADD COLUMN parent_digest TEXT;
