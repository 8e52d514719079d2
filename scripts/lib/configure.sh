# shellcheck shell=bash
# Sourced after common.sh by the scripts that run CMake.
# shellcheck source=scripts/lib/starpu.sh
. "$(dirname "${BASH_SOURCE[0]}")/starpu.sh"

# Configures the build folder that is the first argument. The others go to CMake.
configure() {
  local cuda
  provide_starpu
  cuda=$(cuda_home)
  # Unsetting what CMake remembers of StarPU lets a newly built one take over.
  # shellcheck disable=SC2154 # from common.sh
  cmake -S "$root" -B "$1" -G Ninja --log-level=WARNING -U '*STARPU*' ${cuda:+"-DCUDAToolkit_ROOT=$cuda"} "${@:2}"
}
