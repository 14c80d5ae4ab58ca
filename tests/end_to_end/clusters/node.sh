#!/usr/bin/env bash
# A node of Kubernetes, under isolated.sh:  node.sh NUMBER NETWORK
# It joins the bridge `cluster` in the network namespace at NETWORK, as 10.0.NUMBER.1, and takes
# its kubeconfig from the working folder.
set -euo pipefail
number=$1 network=$2
name=node-$number
tools=$SWARM_SIM_CONTAINERS/node/usr
PATH=$tools/bin:$SWARM_SIM_SERVERS:$PATH
mkdir -p "$name/cni"
cd "$name"

echo "$name" >/proc/sys/kernel/hostname
ip link add uplink type veth peer name "$name" netns "$network"
nsenter --net="$network" ip link set "$name" master cluster up
ip link add pods type bridge
ip link set uplink master pods up
ip address add "10.0.$number.1/16" dev pods
ip link set pods up

cat >cni/pods.conflist <<END
{ "cniVersion": "1.0.0", "name": "pods", "plugins": [{ "type": "bridge", "bridge": "pods", "ipam": {
  "type": "host-local", "subnet": "10.0.0.0/16", "rangeStart": "10.0.$number.2", "rangeEnd": "10.0.$number.254"
} }] }
END
cat >containerd.toml <<END
version = 2
root = "$PWD/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:latest"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "$tools/lib/cni", conf_dir = "$PWD/cni" }
END
# The disk is the machine's, so its filling up must evict no pod and remove no image.
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
clusterDNS: [10.0.0.1]
clusterDomain: cluster.local
resolvConf: ""
failSwapOn: false
protectKernelDefaults: true
makeIPTablesUtilChains: false
oomScoreAdj: 0
evictionHard: { memory.available: 1Mi }
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
volumePluginDir: $PWD/plugins
END

# These settings belong to the whole machine, so the kubelet sees files that say what it wants.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp --tmpdir=/run)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
done
# In version 2, a group with processes of its own cannot hand controllers to the groups below it.
if [ -e /sys/fs/cgroup/cgroup.procs ]; then
    mkdir /sys/fs/cgroup/node
    for process in 1 $$; do echo "$process" >/sys/fs/cgroup/node/cgroup.procs; done
fi

containerd --config containerd.toml >containerd.log 2>&1 &
for image in pause swarm-sim; do
    ctr --namespace k8s.io --connect-timeout 2m images import "$SWARM_SIM_CONTAINERS/$image.tar"
done
# With the tag `latest`, a pod would try to pull it.
ctr --namespace k8s.io images tag localhost/swarm-sim:latest localhost/swarm-sim:1
kubelet --config kubelet.yaml --kubeconfig ../kubeconfig --node-ip "10.0.$number.1"
