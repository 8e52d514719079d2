# shellcheck shell=bash
# Sourced by the parts of scripts/matrix. Each works in a folder of its own, and keeps what it downloads in the cache.
set -euo pipefail
# shellcheck source=scripts/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"
# shellcheck source=scripts/lib/configure.sh
. "$root/scripts/lib/configure.sh"

work=$build/matrix/$(basename "$0")
mkdir -p "$work/tools"

skip() {
  say "skipped: $*"
  exit "$skipped"
}

# Makes a command of the first argument's name, which runs the others, and then its own arguments.
add_tool() {
  local words=("${@:2}")
  printf '#!/bin/bash\nexec %s "$@"\n' "${words[*]@Q}" >"$work/tools/$1"
  chmod +x "$work/tools/$1"
}

# Runs the end-to-end tests of a build folder. Further arguments go to CTest, and may choose others.
run_tests() {
  TEST_XMPCC_FLAGS=--no-cuda ctest --test-dir "$1" --output-on-failure --no-tests=error -j "${TEST_JOBS:-$(nproc)}" \
    -R '^(examples/|programs/|spec/|observed/remote$)' "${@:2}"
}

# Builds the runtime for the MPI whose mpicc, mpicxx and mpirun are among the tools, and tests it with the main build's
# xmpcc. Not optimising halves the time. Arguments go to CTest.
test_with_mpi() {
  export PATH=$work/tools:$PATH
  configure "$work/build" -DXMP_COMPILER="$build/bin/xmpcc" -DXMP_TESTS=ON -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DMPIEXEC_EXECUTABLE="$work/tools/mpirun" \
    -DMPI_C_COMPILER="$work/tools/mpicc" -DMPI_CXX_COMPILER="$work/tools/mpicxx"
  cmake --build "$work/build" -j "${TEST_JOBS:-$(nproc)}"
  run_tests "$work/build" "$@"
}

# Unpacks Debian's packages into a folder, once, and installs nothing. Arguments: the folder, and those of `apt-get install`.
unpack_packages() {
  local folder=$1 package
  [[ ! -e $folder/complete ]] || return 0
  say "unpacking packages into $folder"
  mkdir -p "$folder"/{usr/{bin,lib,sbin},apt/{lists,archives}/partial}
  ln -sf usr/{bin,lib,sbin} "$folder"
  local options=(-qq -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt" -o Debug::NoLocking=1
    -o "APT::Sandbox::User=$(id -un)" "${apt_options[@]}")
  apt-get "${options[@]}" update
  apt-get "${options[@]}" install --download-only --reinstall --no-install-recommends "${@:2}"
  for package in "$folder"/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink --no-same-owner -C "$folder"
  done
  rm -r "$folder/apt"
  touch "$folder/complete"
}
apt_options=()

# In a mount namespace of the caller's own: adds a folder's files to /usr, where that has none of the same name.
add_to_usr() { mount -t overlay overlay -o "lowerdir=/usr:$1/usr" /usr; }

# Makes $work/root a minimal Debian 12, with a user who may use sudo.
make_minimal_root() {
  ((EUID == 0)) || skip "debootstrap needs root"
  need_packages debootstrap
  local mirror base=$cache/debian-12
  # shellcheck disable=SC2016 # apt expands the field
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' | grep '/debian/$' | sed -n 1p)
  if [[ ! -e $base.complete ]]; then
    say "installing a minimal Debian 12 into $base"
    rm -rf --one-file-system "$base"
    unshare --mount debootstrap --variant=minbase --include=sudo bookworm "$base" "$mirror" >"$base.log"
    touch "$base.complete"
  fi
  rm -rf --one-file-system "$work/root"
  cp -a "$base" "$work/root"
  cp /etc/{hosts,resolv.conf} "$work/root/etc"
  chroot "$work/root" useradd --create-home user
  echo 'user ALL=(ALL) NOPASSWD: ALL' >"$work/root/etc/sudoers.d/user"
}

# Runs the shell commands on standard input there, as that user. Arguments are their only variables. All that they start
# ends with them.
in_minimal_root() {
  cat >"$work/root/commands"
  mkdir -p "$cache/debian-12.archives"
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare --mount --pid --fork --kill-child sh -ec '
    mount -t proc proc "$0/proc"
    mount -t sysfs -o ro sysfs "$0/sys"
    mount -t tmpfs tmpfs "$0/dev/shm"
    mount -t devpts -o newinstance devpts "$0/dev/pts"
    mount --bind "$cache/debian-12.archives" "$0/var/cache/apt/archives"
    exec chroot --userspec=user:user "$0" "$@"' "$work/root" \
    env -i -C /home/user HOME=/home/user PATH=/usr/bin:/bin "$@" bash -euxo pipefail /commands </dev/null
}
