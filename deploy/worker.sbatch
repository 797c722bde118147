#!/bin/bash
# One worker as a Slurm job: sbatch deploy/worker.sbatch ENV_FILE VENV
# ENV_FILE has the settings for several machines from rexbench.env, and only you may read it.
#SBATCH --job-name=rexbench-worker
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=64G
#SBATCH --time=48:00:00
#SBATCH --signal=B:INT@120
set -euo pipefail
settings=${1:?Name the file with the settings.}
venv=${2:?Name the virtual environment that has rexbench.}

shopt -u sourcepath # Otherwise a file named env would be looked for on PATH.
set -a
# shellcheck source=deploy/rexbench.env
source "$settings"
set +a

# Gold is unpacked here, so the folder is private, on the node's own disk, and removed at the end.
scratch=$(mktemp -d "${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/rexbench.XXXXXX")
trap 'chmod -R u+rwX "$scratch"; rm -rf "$scratch"' EXIT
export REXBENCH_DATA_DIR=$scratch/data REXBENCH_WORK_DIR=$scratch/work

"$venv/bin/rexbench" worker --gpus "${CUDA_VISIBLE_DEVICES:-none}" &
worker=$!
# Two minutes before the time limit, the worker gives its run back for another to take.
trap 'kill -INT $worker' INT
# `scancel --batch --signal=TERM JOB` lets it finish its run.
trap 'kill -TERM $worker' TERM
until wait -f "$worker"; do
  status=$?
  kill -0 "$worker" 2>/dev/null || exit "$status"
done
