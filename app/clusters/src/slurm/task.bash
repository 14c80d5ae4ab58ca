# The store goes by the shard alone, so a task that is requeued or submitted again goes on in it.
task=$SLURM_ARRAY_TASK_ID
# The trap keeps the shell there while a cancelled sweep saves its place.
trap : TERM
"$program" sweep --shard="$task/$shards" --db="$stores/$task.db" "${arguments[@]}" || exit
echo "${SLURM_RESTART_COUNT:-0}" >"$stores/${SLURM_ARRAY_JOB_ID}_$task.done"
