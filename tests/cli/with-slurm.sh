#!/bin/bash
# Starts a one-node Slurm of its own on loopback, runs the command given, and stops it again.
# Needs root, and Debian's slurmctld, slurmd, slurm-client and munge. It uses none of the machine's
# own configuration or daemons.
set -euo pipefail

# Slurm listens on the address of the host's name, so take a private name that means loopback.
if [[ $HOSTNAME != localhost ]]; then
    exec unshare --uts sh -c 'hostname localhost && HOSTNAME=localhost exec "$@"' sh "$0" "$@"
fi

state=$(mktemp -d)
daemons=()

stop() {
    if (($? != 0)); then
        tail -n 20 "$state"/*.log >&2
    fi
    kill "${daemons[@]}" 2> /dev/null || true
    wait
    rm -rf "$state"
}
trap stop EXIT

start() {
    "$@" > "$state/$1.log" 2>&1 &
    daemons+=($!)
}

await() {
    for _ in $(seq 300); do
        "$@" && return
        sleep 0.1
    done
    echo "with-slurm.sh: gave up waiting for: $*" >&2
    return 1
}

node_is_idle() {
    [[ $(sinfo --noheader --format=%T 2> /dev/null) == idle ]]
}

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

export SLURM_CONF=$state/slurm.conf
cat > "$SLURM_CONF" << END
ClusterName=gfilter
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=test Nodes=localhost Default=YES
END

chmod 755 "$state"
mungekey --create --keyfile="$state/munge.key"
start munged --foreground --socket="$state/munge.socket" --key-file="$state/munge.key" \
    --pid-file="$state/munged.pid" --seed-file="$state/munge.seed"
await test -S "$state/munge.socket"
start slurmctld -D
start slurmd -D -N localhost
await node_is_idle
"$@"
