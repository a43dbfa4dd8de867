#!/bin/sh
# A batch as a Slurm job array, one shard a task. The arguments are gfilter's:
#
#   sbatch --array=1-16 slurm.sh -k unsharp -r -o sharpened/ photos/
#
# Any range of step 1 will do. After a failure, submit the whole array again: it redoes only what is
# missing. For a GPU in each task, add --gpus=1.
#
#SBATCH --job-name=gfilter
#SBATCH --array=1-8
#SBATCH --cpus-per-task=8
#SBATCH --requeue
#SBATCH --output=gfilter-%A-%a.log
set -eu

shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))
exec "${GFILTER:-gfilter}" --resume --shard "$shard/$SLURM_ARRAY_TASK_COUNT" \
    --jobs "${SLURM_CPUS_PER_TASK:-1}" "$@"
