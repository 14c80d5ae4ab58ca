# Runs on each node. It tells its worker's port, and stops the worker when standard input ends.
serve() {
    exec 3< <(exec "$@" --threads="$SLURM_CPUS_ON_NODE" --json </dev/null)
    local worker=$! line port='' pattern=':([0-9]+)"'
    while [ -z "$port" ] && read -r line <&3; do
        [[ $line =~ $pattern ]] && port=${BASH_REMATCH[1]}
    done
    echo "$SLURMD_NODENAME $port"
    cat >/dev/null
    kill "$worker" 2>/dev/null && wait "$worker"
    return 0
}

# Only the environment carries the token, since every user of a node can read command lines.
SWARM_SIM_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export SWARM_SIM_TOKEN

# The step outlives the loss of a node. In a session of its own, it does not get the terminal's Ctrl-C.
nodes=${SLURM_JOB_NUM_NODES:?run this with sbatch, or within salloc}
coproc step {
    # srun reads these as options. They describe the job's own tasks, or the step that this is in, and
    # would undo --whole, bind a worker to one task's processors or GPU, or garble what it prints.
    unset SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_CPUS_PER_GPU SLURM_EXACT \
        SLURM_EXCLUSIVE SLURM_GPUS_PER_TASK SLURM_GPU_BIND SLURM_TRES_BIND SLURM_DISTRIBUTION \
        SLURM_LABELIO SLURM_STDOUTMODE "${!SLURM_CPU_BIND@}" "${!SLURM_MEM_BIND@}" "${!SLURM_NTASKS_PER_@}"
    exec setsid srun --job-name=swarm-sim-workers --nodes="$nodes" --ntasks="$nodes" \
        --ntasks-per-node=1 --whole --cpu-bind=none --overlap --no-kill --kill-on-bad-exit=0 --wait=0 \
        --mpi=none --export=ALL --input=all --quiet bash -c "$(declare -f serve); serve \"\$@\"" serve "${worker[@]}"
}
# The run inherits the step's standard input, so the workers stop however the run ends.
# The pipes are opened anew, since bash would close copies of them on `exec`.
exec 4<"/dev/fd/${step[0]}" 5>"/dev/fd/${step[1]}"
first_input=${step[1]}
exec {first_input}>&-

declare -A address_of
while read -r node address; do
    address_of[$node]=$address
done < <(sinfo --all --noheader --Node --nodes="$SLURM_JOB_NODELIST" --format='%N %o')

workers=''
for ((heard = 0; heard < nodes; heard++)); do
    if ! read -r -t 300 node port <&4; then
        echo "warning: $((nodes - heard)) of $nodes nodes did not answer" >&2
        break
    elif [ -z "$port" ]; then
        echo "warning: the worker on $node did not start" >&2
    else
        workers+=${workers:+,}${address_of[$node]:-$node}:$port
    fi
done
if [ -z "$workers" ]; then
    echo "error: no worker started; every node must have ${worker[0]}" >&2
    exit 1
fi
