for task in "${tasks[@]}"; do
    if ! read -r restarts 2>/dev/null <"$stores/$1_$task.done"; then
        echo "warning: task $1_$task failed, ran out of time or was cancelled; see swarm-sim-$1_$task.log" >&2
    elif ((restarts > 0)); then
        echo "note: task $1_$task was requeued, and then finished" >&2
    fi
done

shopt -s nullglob
sources=("$stores"/*.db)
status=0
if ((${#sources[@]} > 0)); then
    # Another sweep's merge may be writing the store from another node.
    for pause in 0 5 10 20 40 80 160; do
        sleep "$pause"
        "$program" merge --db="$store" -- "${sources[@]}" >&2
        status=$?
        ((status == 1)) || break
    done
fi

"$program" sweep --compare-only --db="$store" "${arguments[@]}" || exit
((status == 0)) || exit "$status"
# Every point has finished, and the store has all that these hold.
rm -rf -- "$stores"
