# shellcheck shell=bash
# Picks the platform's environment and builds the checkout with it, in build/<backend>/.

# shellcheck source=tools/lib/environment.sh
. "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

# Asking nvidia-smi can take seconds. The second file is the driver under WSL.
has_nvidia_driver() { [[ -e /dev/nvidiactl || -e /usr/lib/wsl/lib/libcuda.so.1 ]]; }

platform=$(uname -sm)
case $platform/${ASSAY_BACKEND:-} in
  'Linux x86_64/') if has_nvidia_driver; then backend=cuda; else backend=cpu; fi ;;
  'Linux x86_64/cpu' | 'Linux x86_64/cuda') backend=$ASSAY_BACKEND ;;
  'Darwin arm64/' | 'Darwin arm64/cpu') backend=macos ;;
  'Darwin arm64/cuda') die "ASSAY_BACKEND is 'cuda', but macOS has no CUDA; unset it" ;;
  'Linux x86_64/'* | 'Darwin arm64/'*) die "ASSAY_BACKEND is '$ASSAY_BACKEND'; use cpu or cuda" ;;
  *) die "there is no pinned environment for $platform; build with plain CMake, as in docs/install.md" ;;
esac

if [[ $backend == macos ]]; then left_out=linux; else left_out=macos; fi
torch_version=$(sed -n 's/^ *- libtorch=\([0-9.]*\).*/\1/p' "$root/environment.yml")
if [[ $backend == cpu ]]; then
  toolchain_name=cpu
  all_packages=$(read_packages "$left_out" "$root/environment.yml") || die "cannot read environment.yml"
  harness_packages=$(read_packages "$left_out runner" "$root/environment.yml")
else
  toolchain_name=pypi-torch
  all_packages=$(read_packages "$left_out runner" "$root/environment.yml" "$root/environments/pypi-torch.yml") ||
    die "cannot read the environment files"
  harness_packages=$all_packages
  torch_version=${ASSAY_TORCH:-$torch_version}
  [[ $torch_version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] ||
    die "'$torch_version' is no release of PyTorch; name one in full, as in 2.11.0"
fi
toolchain=$(environment_prefix "$toolchain_name" "$all_packages")
pypi_torch=$cache/torch/$torch_version
build_folder=$root/build/$backend

has_libtorch() { has_packages "$toolchain" "$all_packages" && [[ $backend == cpu || -d $pypi_torch ]]; }

# Sets transformers_name, transformers_packages and transformers_prefix, for the transformers runner.
find_transformers_environment() {
  local file=$root/environments/transformers.yml
  if [[ $backend == cpu ]]; then
    transformers_name=transformers
    transformers_packages=$(read_packages '' "$file")
  else
    transformers_name=transformers-$backend
    transformers_packages=$(read_packages cpu "$file" && echo "pip:torch==$torch_version")
  fi || die "cannot read environments/transformers.yml"
  # shellcheck disable=SC2034 # for the caller
  transformers_prefix=$(environment_prefix "$transformers_name" "$transformers_packages")
}

# The folder appears whole or not at all.
install_pypi_torch() {
  local specs=("torch==$torch_version")
  # The headers that CUDA's runtime includes, and that its own wheel lacks.
  [[ $backend != cuda ]] || specs+=('cuda-toolkit[crt]')
  rm -rf "$pypi_torch.part"
  pip_install "$toolchain" --no-compile --only-binary :all: --target "$pypi_torch.part" "${specs[@]}" &&
    mv "$pypi_torch.part" "$pypi_torch"
}

# ensure_toolchain harness|runner. Needs the lock.
ensure_toolchain() {
  local packages=$all_packages
  [[ $1 == runner ]] || packages=$harness_packages
  ensure_environment "$toolchain_name" "$all_packages" "$packages"
  [[ $1 == runner ]] && ! has_libtorch || return 0
  step "installing PyTorch $torch_version in $pypi_torch" "$cache/logs/torch.log" install_pypi_torch && return
  rm -rf "$pypi_torch.part"
  [[ $backend != cuda ]] || say "ASSAY_BACKEND=cpu lets tools/assay do without CUDA"
  die "could not install PyTorch $torch_version; it needs PyPI and some free disk"
}

# with_toolchain COMMAND...: runs the command with the pinned compilers, and nobody else's flags.
with_toolchain() (
  unset CC CXX CMAKE_PREFIX_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH
  activate "$toolchain"
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS RUSTFLAGS
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_COMPILERCHECK=content
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  # Otherwise ccache preprocesses a precompiled header through its own old copy, and overlooks edits to it.
  export CCACHE_DEPEND=1
  CARGO_BUILD_JOBS=$(job_count)
  export CARGO_BUILD_JOBS CARGO_TARGET_DIR=$cache/cargo
  if [[ $backend != macos ]]; then
    # ccache does not know GCC by conda's name for it, and would never reuse a precompiled header.
    export CCACHE_COMPILERTYPE=gcc
    # Cargo rebuilds every crate when the linker's path changes, as it would with each new environment.
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=x86_64-conda-linux-gnu-cc
  fi
  "$@"
)

# Prints a checksum of the product's files under the given paths of the checkout.
source_checksum() {
  (cd "$root" && find "$@" \( -name target -o -name __pycache__ -o -name '.*' \) -prune -o \
    -type f ! -name '*_test.cc' ! -name '*_bench.cc' -exec cksum {} +) | LC_ALL=C sort | checksum
}

# Prints all that the programs are made from. They embed the commit, so it counts.
fingerprint() {
  echo "$root $toolchain $torch_version"
  source_checksum CMakeLists.txt cmake environment.yml environments harness runners tools/lib
  [[ ! -e $root/.git ]] || git -C "$root" rev-parse --quiet --verify HEAD 2>/dev/null || true
}

# is_built harness|runner
is_built() {
  local stamp=$build_folder/assay-built-$1
  [[ -f $stamp && -x $build_folder/bin/assay ]] || return
  if [[ $1 == runner ]]; then
    [[ -x $build_folder/bin/assay-libtorch ]] && has_libtorch || return
  fi
  [[ -f $toolchain/assay-packages && $(<"$stamp") == "$(fingerprint)" ]]
}

# Checkouts share Cargo's folder, so that the crates are compiled once. But Cargo goes by file times and
# would take another checkout's bridge for this one's. Needs the lock.
claim_cargo_folder() {
  local stamp=$cache/cargo/assay-bridge-source bridge
  bridge=$(source_checksum harness/text/bridge)
  [[ ! -f $stamp || $(<"$stamp") != "$bridge" ]] || return 0
  rm -rf "$cache"/cargo/*/.fingerprint/assay-bridge-* "$cache"/cargo/*/libassay_bridge.*
  mkdir -p "$cache/cargo"
  echo "$bridge" >"$stamp"
}

# configure_folder FOLDER CMAKE_OPTION...: configures a build folder, from empty if its options changed.
configure_folder() {
  local folder=$1 stamp=$1/assay-configured
  shift
  [[ ! -f $stamp || $(<"$stamp") != "$*" ]] || return 0
  { rm -rf "$folder" && mkdir -p "$folder"; } || die "cannot write to $folder"
  step "configuring $folder" "$folder/configure.log" with_toolchain cmake "$@" ||
    die "could not configure the build"
  echo "$*" >"$stamp"
}

# configure [FOLDER CMAKE_OPTION...]: the launcher and the tests share these settings, so neither makes the
# other compile again. Needs the lock.
# shellcheck disable=SC2120 # only the lint and the wheel pass arguments
configure() {
  local folder=${1:-$build_folder} runner=OFF werror=OFF
  if has_libtorch; then runner=ON; fi
  # Only for the compiler and headers that CI uses: another's new warning must not stop a user.
  if [[ $backend == cpu ]]; then werror=ON; fi
  local options=(
    -S "$root" -B "$folder" -G Ninja
    -DASSAY_RUNNER="$runner" -DASSAY_TESTS="$runner" -DASSAY_WERROR="$werror"
    -DASSAY_CARGO_TARGET_DIR="$cache/cargo" -DCMAKE_CXX_COMPILER_LAUNCHER="$toolchain/bin/ccache"
    -DCMAKE_PREFIX_PATH="$toolchain" -DCMAKE_BUILD_RPATH="$toolchain/lib"
  )
  [[ $backend == cpu ]] || options+=(-DTorch_DIR="$pypi_torch/torch/share/cmake/Torch")
  if [[ $backend == macos ]]; then
    # The oldest system that PyTorch's wheel runs on.
    options+=('-DCMAKE_CXX_FLAGS=-Xclang -fno-pch-timestamp' -DCMAKE_OSX_DEPLOYMENT_TARGET=14.0)
  else
    # RPATH, unlike RUNPATH, wins over a cluster's LD_LIBRARY_PATH.
    options+=('-DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags')
  fi
  configure_folder "$folder" "${options[@]}" "${@:2}"
}

# build_targets TARGET...: in the configured folder. Needs the lock.
build_targets() {
  claim_cargo_folder
  step "building $*" "$build_folder/build.log" \
    with_toolchain ninja -C "$build_folder" -j "$(job_count)" "$@" || die "the build failed"
}

# build harness|runner [TARGET...]: builds that part, and further targets. Needs the lock.
build() {
  local part=$1 source targets=(assay)
  [[ $part == harness ]] || targets+=(assay-libtorch)
  ensure_toolchain "$part"
  configure
  source=$(fingerprint)
  rm -f "$build_folder"/assay-built-*
  build_targets "${targets[@]}" "${@:2}"
  echo "$source" >"$build_folder/assay-built-harness"
  echo "$source" >"$build_folder/assay-built-$part"
}

# Another launcher may have done the work while this one waited for the lock.
build_if_stale() { is_built "$1" || build "$1"; }
