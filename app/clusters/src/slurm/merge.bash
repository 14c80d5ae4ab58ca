for task in "${tasks[@]}"; do
    if ! read -r restarts 2>/dev/null <"$stores/$1_$task.done"; then
        echo "warning: task $1_$task failed, ran out of time or was cancelled; see swarm-sim-$1_$task.log" >&2
    elif ((restarts > 0)); then
        echo "note: task $1_$task was requeued, and then finished" >&2
    fi
done

shopt -s nullglob
sources=("$stores"/*.db)
pauses=(5 10 20 40 80 160)
status=0
# One by one, so that a store which cannot be read keeps no other out.
for source in "${sources[@]}"; do
    until "$program" merge --db="$store" -- "$source" >&2; do
        # Status 1 may pass: another sweep's merge may be writing the store from another node.
        if (($? != 1 || ${#pauses[@]} == 0)); then
            status=1
            break
        fi
        sleep "${pauses[0]}"
        pauses=("${pauses[@]:1}")
    done
done

"$program" sweep --compare-only --db="$store" "${arguments[@]}" || exit
((status == 0)) || exit "$status"

# Every point has finished, and the store has its own copy of all that the tasks made.
if [[ " ${arguments[*]}" == *" --checkpoints="* ]]; then
    for source in "${sources[@]}"; do
        until [ "$("$program" runs --json --db="$source")" = '[]' ]; do
            "$program" delete --db="$source" latest >/dev/null || exit
        done
    done
fi
rm -rf -- "$stores"
