#!/usr/bin/env bash
# A Slurm job: `sbatch job.slurm ./program`. Each node has one rank for each of its GPUs.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=2
#SBATCH --gpus-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --time=00:10:00

export XMP_REPORT=${XMP_REPORT:-1}
# Open MPI needs pmix. For MPICH, set SLURM_MPI_TYPE=pmi2. Some versions of srun do not inherit --cpus-per-task.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$SLURM_CPUS_PER_TASK" "$@"
