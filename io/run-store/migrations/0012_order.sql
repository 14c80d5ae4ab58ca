-- What came before the end of a round, which time cannot tell where rounds take none.
ALTER TABLE rounds ADD COLUMN messages_sent INTEGER;
ALTER TABLE rounds ADD COLUMN messages_ended INTEGER;
ALTER TABLE verdicts ADD COLUMN changes INTEGER;

-- The lineage names samples by their rows in the training split, and not by their ids.
ALTER TABLE devices ADD COLUMN sample_rows TEXT;
