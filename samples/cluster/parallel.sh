#!/bin/sh
# A batch through GNU Parallel: the number of shards, then gfilter's arguments.
#
#   parallel.sh 4 -k unsharp -r -o sharpened/ photos/
#
# Each shard uses a whole machine, so one runs on each at a time. Name machines that share the
# folders in Parallel's own way:
#
#   PARALLEL='--sshloginfile nodes.txt --workdir .' parallel.sh 64 -k unsharp ...
#
# After a failure, run it again: it redoes only what is missing.
set -eu

shards=$1
shift
seq "$shards" | parallel --jobs 1 --quote "${GFILTER:-gfilter}" --resume --shard "{}/$shards" "$@"
