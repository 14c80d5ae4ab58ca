-- The hashes of the code that made a run. Nothing tells what code made the earlier ones.

ALTER TABLE runs ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '{}';
