# shellcheck shell=bash
# The checks of tools/test --full that are built with Clang's sanitizers, in build/address/ and build/thread/.

# shellcheck source=tools/lib/ctest.sh
. "$(dirname "${BASH_SOURCE[0]}")/ctest.sh"

clang_packages=$(read_packages '' "$root/environments/sanitizers.yml")
clang_bin=$(environment_prefix sanitizers "$clang_packages")/bin

# Installs the compilers, and builds the Rust bridge, which the sanitizer builds borrow. Needs the lock.
prepare_sanitizers() {
  ensure_toolchain runner
  ensure_environment sanitizers "$clang_packages"
  configure
  build_targets assay_bridge_build
}

# build_sanitized address|thread TARGET...
build_sanitized() (
  local folder=$root/build/$1 target=x86_64-conda-linux-gnu
  [[ $backend != macos ]] || die "the sanitizers and fuzzers need Linux"
  locked prepare_sanitizers
  # A lock of the folder's own, so that this long build holds up no launcher.
  exec 9>>"$folder.lock"
  take_lock || die "cannot lock $folder.lock"
  local options=(
    -S "$root" -B "$folder" -G Ninja -DASSAY_SANITIZE="$1" -DASSAY_RUNNER=OFF -DASSAY_TESTS=ON
    -DASSAY_UNITY=OFF # the fuzzers want some files optimised, and not their neighbours
    -DASSAY_BRIDGE_LIBRARY="$build_folder/harness/text/libassay_bridge.a"
    -DCMAKE_CXX_COMPILER="$clang_bin/clang++-22" -DCMAKE_CXX_COMPILER_LAUNCHER="$toolchain/bin/ccache"
    # GCC's C and C++ libraries, which the environment's other libraries were built with.
    -DCMAKE_CXX_FLAGS="--target=$target --sysroot=$toolchain/$target/sysroot --gcc-toolchain=$toolchain"
    -DCMAKE_PREFIX_PATH="$toolchain" -DCMAKE_BUILD_RPATH="$toolchain/lib"
    '-DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags'
  )
  configure_folder "$folder" "${options[@]}"
  step "building ${*:2} in $folder" "$folder/build.log" \
    with_toolchain env CCACHE_COMPILERTYPE=clang ninja -C "$folder" -j "$(job_count)" "${@:2}" ||
    die "the build failed"
)

# with_reports FOLDER COMMAND...: fails if any process of the command leaves a sanitizer's report, even one
# whose exit code and output a test does not look at.
with_reports() {
  local reports=$1/reports status=0 report
  rm -rf "$reports" && mkdir -p "$reports"
  local common="log_path='$reports/report':exitcode=86:external_symbolizer_path=$clang_bin/llvm-symbolizer-22"
  ASAN_OPTIONS=$common:check_initialization_order=1 UBSAN_OPTIONS=$common:print_stacktrace=1 \
    TSAN_OPTIONS="$common:suppressions='$root/tools/lib/thread_suppressions.txt'" "${@:2}" || status=$?
  for report in "$reports"/*; do
    [[ -f $report ]] || continue
    head -n 60 "$report" | cut -c 1-400 >&2
    say "the whole report is $report"
    status=1
  done
  return "$status"
}

# test_address [CTEST ARGUMENT...]
test_address() {
  local folder=$root/build/address
  build_sanitized address tests || exit
  # Left out: the tests of scripts and pages, and those that install other engines.
  with_reports "$folder" run_ctest "$folder" -E '^(docs|launcher)\.|\.(Transformers|RealServer)' "$@"
}

# test_thread [CTEST ARGUMENT...]
test_thread() {
  local folder=$root/build/thread
  build_sanitized thread end_to_end_test measure_test || exit
  with_reports "$folder" run_ctest "$folder" -E '^(docs|launcher)\.|_NOT_BUILT$' "$@"
}

# fuzz SECONDS [NAME]: runs every fuzzer, or the one that is named. Each goes on from its earlier corpus.
fuzz() {
  local folder=$root/build/address source name work status=0
  build_sanitized address fuzzers || exit
  for source in "$root"/tests/fuzz/*_fuzz.cc; do
    name=$(basename "$source" _fuzz.cc)
    [[ $name == "${2:-$name}" ]] || continue
    work=$folder/fuzz/$name
    mkdir -p "$work/corpus"
    local inputs=("$work/corpus")
    [[ ! -d $root/tests/fuzz/found/$name ]] || inputs+=("$root/tests/fuzz/found/$name")
    with_reports "$work" step "fuzzing $name for $1 s" "$work/log" "$folder/bin/${name}_fuzzer" \
      --seeds="$work/corpus" -max_total_time="$1" -max_len=4096 -len_control=20 -timeout=20 \
      -rss_limit_mb=2048 -artifact_prefix="$work/" "${inputs[@]}" || status=1
    awk -v name="$name" '$2 == "DONE" { print name ": " substr($1, 2) " inputs, " $4 " edges covered" }' "$work/log"
  done
  return "$status"
}
