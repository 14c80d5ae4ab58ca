-- How far the arithmetic has come. The event loop, and so the records, can be far ahead of it.

ALTER TABLE runs ADD COLUMN computed TEXT;
