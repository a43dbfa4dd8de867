#!/bin/sh
# A batch as a PBS job array, one shard a subjob:
#
#   qsub -J 1-16 -v SHARDS=16,FILTER=unsharp,INPUT=photos,OUTPUT=sharpened pbs.sh
#
# That is OpenPBS and PBS Professional; Torque has -t for -J, and nodes=1:ppn=8 for the select line.
# After a failure, submit the array again: it redoes only what is missing.
#
#PBS -N gfilter
#PBS -l select=1:ncpus=8
#PBS -r y
#PBS -j oe
set -eu

cd "$PBS_O_WORKDIR"
exec "${GFILTER:-gfilter}" --resume --shard "${PBS_ARRAY_INDEX:-$PBS_ARRAYID}/$SHARDS" \
    --jobs "${NCPUS:-${PBS_NUM_PPN:-1}}" -k "$FILTER" -r -o "$OUTPUT" -- "$INPUT"
