#!/usr/bin/env bash
# Finds the lungs of a cohort with a Slurm array, each task taking one shard of the list:
#
#     sbatch slurm_array.sh cohort.csv results
#
# Any range of tasks without gaps will do, like `sbatch --array=0-31`. After a failure or the time
# limit, submit the same array again: what is finished is skipped.
#
#SBATCH --job-name=voxhalo
#SBATCH --array=1-8
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=1:00:00
set -euo pipefail

list=${1:?name the list of inputs}
results=${2:?name a folder for the results}
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))
shards=$SLURM_ARRAY_TASK_COUNT

# With exec, Slurm's SIGTERM reaches voxhalo, which then finishes its report.
exec voxhalo batch --list "$list" -- recipe lungs \
    -o "$results/{stem}_lungs.nii.gz" \
    --report "$results/report-{shard}-of-$shards.csv" \
    --shard "$shard/$shards" --threads "${SLURM_CPUS_PER_TASK:-1}" --resume
