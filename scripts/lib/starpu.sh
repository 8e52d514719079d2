# shellcheck shell=bash
# Sourced by configure.sh: finds StarPU 1.4, or builds it once into the cache.

starpu_sha256=3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250

# Downloads Debian 13's source package into the current folder, from the mirror this machine uses.
download_starpu() {
  local mirror
  # shellcheck disable=SC2016 # apt expands the field
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' | grep '/debian/$' | sed -n 1p) ||
    die "no Debian mirror is configured; set STARPU_TARBALL to a StarPU 1.4 source tarball"
  mkdir -p lists/partial archives/partial
  # Debian 12 may lack Debian 13's signing key, so the checksum below vouches for the tarball.
  echo "deb-src [trusted=yes] $mirror trixie main" >sources.list
  local options=(-qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update
  apt-get "${options[@]}" source --tar-only --download-only starpu
  mv starpu_*.orig.tar.gz starpu.tar
  sha256sum --check --quiet <<<"$starpu_sha256  starpu.tar"
}

# Builds StarPU in the current folder. Arguments: the install prefix, and the CUDA toolkit or "".
compile_starpu() {
  local prefix=$1 cuda=$2 cuda_options=(--disable-cuda)
  tar xf starpu.tar --strip-components=1
  # It would warn at every start that this folder, which we never use, is missing.
  sed -i '/_perf_model_add_dir(STARPU_SAMPLING_DIR/d' src/core/perfmodel/perfmodel.c
  # It would take an OpenCL device for the CUDA device of the same number, and leave it out.
  sed -i '/_starpu_devices_gpu_clear(config, STARPU_OPENCL_WORKER)/d' src/drivers/opencl/driver_opencl.c
  if [[ $cuda ]]; then
    cuda_options=(--enable-cuda "--with-cuda-dir=$cuda" --enable-maxcudadev=8)
    # CUDA 13 has no cudaDeviceProp::computeMode.
    sed -i 's/props\[devid\]\.computeMode/({ int mode = 0; cudaDeviceGetAttribute(\&mode, cudaDevAttrComputeMode, devid); mode; })/' \
      src/drivers/cuda/driver_cuda*.c
    # Without these helpers nothing loads cuBLAS, cuSPARSE or cuSOLVER, which cost 240 MB a process.
    truncate -s 0 src/drivers/cuda/starpu_{cublas,cublas_v2,cusolver,cusparse}.c
  fi
  ./configure "--prefix=$prefix" "${cuda_options[@]}" --enable-opencl --enable-maxcpus=256 --enable-fast \
    --disable-{static,mpi,hip,fortran,starpupy,socl,starpufft,openmp,build-doc,build-examples,build-tests} \
    CC='gcc -Wl,--as-needed' CFLAGS=-O2
  make -C src "-j$(nproc)" install
  make install-data-am
  # shellcheck disable=SC2016 # the loader expands ORIGIN
  patchelf --set-rpath '$ORIGIN' "$prefix/lib/libstarpu-1.4.so"
  [[ -z $cuda ]] || cp -P "$cuda"/lib64/libcudart.so.* "$prefix/lib"
}

# Leaves PKG_CONFIG_PATH such that pkg-config finds starpu-1.4.
provide_starpu() {
  pkg-config --exists starpu-1.4 && return
  local cuda prefix work
  cuda=$(cuda_home)
  # shellcheck disable=SC2154 # from common.sh
  prefix=$cache/starpu-$({ cat "${BASH_SOURCE[0]}" ${STARPU_TARBALL:+"$STARPU_TARBALL"} && echo "$cuda"; } | sha256sum | cut -c1-12)
  if [[ ! -e $prefix/complete ]]; then
    say "building StarPU 1.4 into $prefix (once; a few minutes)"
    mkdir -p "$prefix"
    work=$(mktemp -d)
    if [[ ${STARPU_TARBALL-} ]]; then cp "$STARPU_TARBALL" "$work/starpu.tar"; else (
      cd "$work" || exit
      download_starpu
    ); fi
    say "its log is $prefix/build.log"
    (
      cd "$work" || exit
      compile_starpu "$prefix" "$cuda"
    ) >"$prefix/build.log" 2>&1
    rm -rf "$work"
    touch "$prefix/complete"
  fi
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
}
