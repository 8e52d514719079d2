#!/usr/bin/env bash
# Runs a command on the simulated GPU of this build. scripts/with-simulated-gpu is its entry.
set -euo pipefail
home=$(cd "$(dirname "$0")" && pwd)

usage() {
  cat >&2 <<USAGE
usage: with-simulated-gpu [OPTION]... COMMAND...
  --gpus N          Have N GPUs. Default: 1
  --memory MB       Give each this much memory. Default: 4096
  --no-peer-links   Let no GPU reach another's memory
  --summary         Print, at exit, what the process has asked of the GPUs
  --driver-error N  Fail every call with the CUDA error of this number
USAGE
  exit 2
}

export SIMULATED_GPU_COUNT=1 SIMULATED_GPU_MEGABYTES=4096 SIMULATED_GPU_PEER_LINKS=1 SIMULATED_GPU_DRIVER_ERROR=0
export SIMULATED_GPU_SUMMARY=0
while [[ ${1-} == -* ]]; do
  [[ $1 == --no-peer-links || $1 == --summary || ${2-} =~ ^[0-9]{1,9}$ ]] || usage
  case $1 in
    --gpus) SIMULATED_GPU_COUNT=$2 && shift ;;
    --memory) SIMULATED_GPU_MEGABYTES=$2 && shift ;;
    --driver-error) SIMULATED_GPU_DRIVER_ERROR=$2 && shift ;;
    --no-peer-links) SIMULATED_GPU_PEER_LINKS=0 ;;
    --summary) SIMULATED_GPU_SUMMARY=1 ;;
    *) usage ;;
  esac
  shift
done
(($#)) || usage

export CUDA_HOME=${CUDA_HOME:-@CUDAToolkit_BIN_DIR@/..} XMPCC_NVCC=$home/bin/nvcc PATH=$home/bin:$PATH
export LD_LIBRARY_PATH=$home/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# StarPU would cut small arrays from one large allocation, where no overrun shows.
export STARPU_SUBALLOCATOR=0
exec "$@"
