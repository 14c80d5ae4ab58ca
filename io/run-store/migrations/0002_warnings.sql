-- Why a run's result should be doubted, and what its scores were measured on.

ALTER TABLE runs ADD COLUMN warnings TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD COLUMN scored_on TEXT NOT NULL DEFAULT '{"split":"test"}';
ALTER TABLE inputs ADD COLUMN is_scenario INTEGER NOT NULL DEFAULT 0;

-- Earlier runs get the warnings that their rows bear out.
UPDATE runs SET warnings = (
    SELECT json_group_array(json_object('kind', kind, 'message', message)) FROM (
        SELECT 'short' AS kind, 'the run ended after ' || runs.rounds || ' of '
            || (runs.scenario ->> '$.algorithm.rounds') || ' rounds' AS message
        WHERE runs.status = 'finished' AND runs.stopped_by IS NULL
            AND json_type(runs.scenario, '$.algorithm.rounds') = 'integer'
            AND runs.rounds < runs.scenario ->> '$.algorithm.rounds'
        UNION ALL
        SELECT 'diverged', ifnull(
            'a model first turned NaN or infinite at ' || runs.non_finite,
            'a score was NaN or infinite')
        WHERE runs.non_finite IS NOT NULL OR EXISTS (
            SELECT 1 FROM metrics WHERE run = runs.id AND (mean IS NULL OR abs(mean) > 1e308))
        UNION ALL
        -- The server is numbered after the devices. Without history, only last states are kept.
        SELECT 'no_learning', 'no scored model ever changed'
        WHERE runs.status = 'finished' AND runs.has_history AND NOT EXISTS (
            -- It stops at the first change, since a reader of an earlier store asks this each time.
            SELECT 1 FROM states AS state
            WHERE run = runs.id AND block IN (SELECT block FROM blocks WHERE run = runs.id)
                AND device >= ifnull(
                    (SELECT device FROM devices WHERE run = runs.id AND device = runs.devices), 0)
                AND (train_steps > 0 OR model <> (
                    SELECT model FROM states
                    WHERE run = runs.id AND block IN (SELECT block FROM blocks WHERE run = runs.id)
                        AND device = state.device
                    ORDER BY block, change LIMIT 1)))
        UNION ALL
        SELECT 'messages_lost', runs.messages_lost || ' of '
            || (runs.messages_lost + runs.messages_delivered) || ' messages were lost'
        WHERE runs.status = 'finished' AND runs.messages_lost > runs.messages_delivered
    )
);

-- A server was scored on every label, and on all held-out samples as one set.
UPDATE runs SET scored_on = json_object(
    'split', iif(earlier.has_server AND earlier.split = 'held_out', 'pooled_held_out', earlier.split),
    'samples', scenario ->> '$.evaluation.samples',
    'samples_per_label', scenario ->> '$.evaluation.samples_per_label',
    'goal_labels', iif(earlier.has_server OR earlier.split = 'held_out', NULL,
        nullif(scenario ->> '$.partition.goal_labels', (SELECT count(*) FROM labels WHERE run = runs.id)))
) FROM (
    SELECT id, ifnull(scenario ->> '$.evaluation.on', 'test') AS split,
        EXISTS (SELECT 1 FROM devices WHERE run = id AND device = runs.devices) AS has_server
    FROM runs
) AS earlier WHERE earlier.id = runs.id;

-- The scenario's own file came last, and is the one input in JSON that the scenario does not name.
UPDATE inputs SET is_scenario = 1
WHERE input = (SELECT max(input) FROM inputs AS others WHERE others.run = inputs.run)
    AND (path LIKE '%.json' OR path LIKE '%.jsonc')
    AND NOT EXISTS (
        SELECT 1 FROM runs, json_tree(runs.scenario) AS setting
        WHERE runs.id = inputs.run AND setting.atom = inputs.path);
