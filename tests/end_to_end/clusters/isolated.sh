#!/usr/bin/env bash
# Runs a command that starts containers, so that it changes nothing of this machine and reaches nothing
# outside:  isolated.sh COMMAND…
# It gets namespaces and control groups of its own, and empty folders for the runtimes' state.
# All that it starts ends with it.
set -euo pipefail

hierarchies=$(findmnt --raw --noheadings --types cgroup,cgroup2 --output TARGET,FSTYPE,FS-OPTIONS)

if [ "$$" != 1 ]; then
    # Below this process's own groups, so that their limits still hold.
    groups=()
    while read -r target type options; do
        while IFS=: read -r _ controllers path; do
            if [[ $type = cgroup2 && -z $controllers || $type = cgroup && -n $controllers && ,$options, = *,$controllers,* ]]; then
                groups+=("$target${path%/}/swarm-sim-$$")
            fi
        done </proc/self/cgroup
    done <<<"$hierarchies"
    trap 'find "${groups[@]}" -depth -type d -delete' EXIT
    mkdir "${groups[@]}"
    (
        for group in "${groups[@]}"; do
            for file in cpuset.cpus cpuset.mems; do
                if [ -e "$group/tasks" ] && [ -e "$group/$file" ]; then cat "$group/../$file" >"$group/$file"; fi
            done
            # A group competes for the processor by its weight, whatever `nice` says of its processes.
            if [ "$(nice)" -gt 0 ]; then
                if [ -e "$group/cpu.shares" ]; then echo 15 >"$group/cpu.shares"; fi
                if [ -e "$group/cpu.weight.nice" ]; then nice >"$group/cpu.weight.nice"; fi
            fi
            echo "$BASHPID" >"$group/cgroup.procs"
        done
        exec unshare --net --mount --pid --cgroup --uts --ipc --mount-proc --fork --kill-child "$0" "$@"
    )
    exit
fi

# Mounted anew, /sys shows this network and only these groups.
umount --recursive --lazy /sys
mount -t sysfs sysfs /sys
grep --quiet '^/sys/fs/cgroup ' <<<"$hierarchies" || mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r target type options; do
    mkdir -p "$target"
    mount -t "$type" -o "$options" "$type" "$target"
done <<<"$hierarchies"
for folder in /run /var/lib /var/log /dev/shm; do
    mount -t tmpfs tmpfs "$folder"
done
mount --make-rshared /
ip link set lo up

# Not `exec`, since the first process has to reap the orphans.
"$@"
exit
