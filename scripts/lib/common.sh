# shellcheck shell=bash
# Sourced by the scripts: where things are, and how Debian packages are installed.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export build=$root/build
export cache=${XDG_CACHE_HOME:-$HOME/.cache}/xmpdev

say() { printf '== %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  local package missing=() as_root=()
  command -v dpkg-query >/dev/null || {
    say "not a Debian system; these packages or their equivalents must be installed: $*"
    return
  }
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Builds xmpdev with its tests and their support. Arguments go to CMake.
# shellcheck disable=SC2120 # most callers give none
build_with_tests() {
  need_packages libboost-context-dev libgtest-dev llvm-19-tools python3
  "$root/scripts/build" -DXMP_TESTS=ON "$@"
}

# Prints the CUDA toolkit's folder, or nothing where there is none.
cuda_home() {
  local nvcc
  nvcc=$(PATH=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin command -v nvcc) || return 0
  dirname "$(dirname "$(readlink -f "$nvcc")")"
}

# Prints the kind of device to use here: cuda if a GPU is present and the build can drive it, else opencl.
device_kind() {
  if [[ $(cuda_home) ]] && nvidia-smi -L 2>/dev/null | grep -q GPU; then echo cuda; else echo opencl; fi
}

# The status of a test that cannot run here.
export skipped=77
