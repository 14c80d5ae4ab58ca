-- What stays the same in a device's state is stored once.

-- `pieces` is a JSON list, whose texts stand for themselves and whose numbers stand for other parts.
CREATE TABLE state_parts (
    run    INTEGER NOT NULL,
    part   INTEGER NOT NULL,
    pieces TEXT NOT NULL,
    PRIMARY KEY (run, part)
);

-- From here on, a `stored_state` may also be a plus sign and such a list.
ALTER TABLE states RENAME TO state_rows;
ALTER TABLE state_rows DROP COLUMN state;

CREATE VIEW states AS
SELECT run, block, device, change, encounter_index, time_ns, busy_ns, cause, model, train_steps,
    stored_state, ifnull(stored_state, '{"model":"#' || model || '"}') AS state, beacon
FROM (
    SELECT run, block, device, change, encounter_index, time_ns, busy_ns, cause, model, train_steps, beacon,
        CASE WHEN stored_state GLOB '+*' THEN (
            WITH RECURSIVE piece (place, type, value) AS (
                SELECT printf('%08x', key), type, value FROM json_each(substr(stored_state, 2))
                UNION ALL
                SELECT place || printf('%08x', each.key), each.type, each.value
                FROM piece CROSS JOIN state_parts AS parts CROSS JOIN json_each(parts.pieces) AS each
                WHERE piece.type = 'integer' AND parts.run = state_rows.run AND parts.part = piece.value
                ORDER BY 1
            )
            SELECT group_concat(value, '') FROM piece WHERE type = 'text'
        ) ELSE stored_state END AS stored_state
    FROM state_rows
);
