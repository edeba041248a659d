#!/usr/bin/env bash
# usage: launcher_test.sh [NAME]
# Tests tools/assay, tools/test and .ci/ in a scratch checkout, with fakes for conda, CMake, Ninja and sudo.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

set_up() {
  SCENE=$(cd "$(mktemp -d)" && pwd -P)
  trap 'rm -rf "$SCENE"' EXIT
  checkout="$SCENE/my checkout"
  mkdir -p "$checkout"/{cmake,docs,harness/text/bridge,runners} "$SCENE/bin"
  cp -R "$here"/../../{tools,environment.yml,environments} "$checkout"
  touch "$checkout"/{CMakeLists.txt,harness/a.cc,harness/text/bridge/lib.rs} "$SCENE/calls"
  cp "$here/fake_tool.sh" "$SCENE"
  ln -s "$SCENE/fake_tool.sh" "$SCENE/bin/micromamba"
  ln -s "$SCENE/fake_tool.sh" "$SCENE/bin/uname"
  unset CONDA_PREFIX ASSAY_TORCH XDG_CACHE_HOME ASSAY_JOBS "${!GIT_@}"
  export SCENE PATH=$SCENE/bin:$PATH HOME=$SCENE/home ASSAY_CACHE=$SCENE/cache ASSAY_BACKEND=cpu
  cd "$SCENE"
  exec </dev/null
}

fail() {
  echo "FAILED: $*"
  tail -n 40 "$SCENE"/{calls,out,err}
  exit 1
}

# exits CODE COMMAND...: keeps the command's output in the files `out` and `err`.
exits() {
  local status=0
  "${@:2}" >"$SCENE/out" 2>"$SCENE/err" || status=$?
  [[ $status == "$1" ]] || fail "'${*:2}' exited with $status, not $1"
}
assay() { exits 0 "$checkout/tools/assay" "$@"; }
assay_fails() { exits 3 "$checkout/tools/assay" "$@"; }
has() { grep -qF -- "$2" "$SCENE/$1" || fail "$1 lacks '$2'"; }
lacks() { ! grep -qF -- "$2" "$SCENE/$1" || fail "$1 has '$2'"; }
called() { [[ $(grep -c "^$1 " "$SCENE/calls") == "$2" ]] || fail "$1 was not called $2 times"; }
commit() { git -C "$checkout" -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m "$1"; }

await() {
  for _ in {1..600}; do
    if grep -qF -- "$2" "$SCENE/$1" 2>/dev/null; then return; fi
    sleep 0.1
  done
  fail "$1 never had '$2'"
}

test_program_gets_the_callers_arguments_folder_and_input() {
  mkdir "some where" && cd "some where"
  FAKE_EXIT_CODE=2 exits 2 "$checkout/tools/assay" diff 'a b' '' '*' <<<"typed"
  [[ $(sed 1d "$SCENE/out") == "cwd=$PWD
home=$checkout
conda=
stdin=typed
<diff><a b><><*>" ]] || fail "stdout is not the program's alone"
}

test_no_shell_stays_between_the_caller_and_the_program() {
  "$checkout/tools/assay" audit >out 2>err &
  wait $!
  has out "pid=$!"
}

test_a_chain_of_links_finds_the_checkout() {
  ln -s "../my checkout/tools/assay" bin/first
  ln -s "$SCENE/bin/first" second
  CDPATH=$SCENE exits 0 ./second
  has out "home=$checkout"
}

test_with_nothing_to_do_it_calls_and_says_nothing() {
  assay run x
  touch "$checkout"/{docs/page.md,harness/a_test.cc,harness/a.cc}
  : >calls
  assay run x
  assay audit
  [[ ! -s calls && ! -s err ]] || fail "it did something"
}

test_an_edit_a_new_file_and_a_deletion_each_rebuild() {
  assay audit
  echo edit >"$checkout/harness/a.cc" && assay audit
  touch "$checkout/runners/b.cc" && assay audit
  rm "$checkout/runners/b.cc" && assay audit
  called ninja 4
  called cmake 1
}

test_a_new_commit_rebuilds() {
  git init -q "$checkout" && commit first && assay audit
  commit second && assay audit
  called ninja 2
}

test_a_harness_build_does_not_vouch_for_the_runner() {
  assay run x
  echo edit >"$checkout/runners/b.cc" && assay audit
  : >calls && assay run x
  has calls "assay assay-libtorch"
}

test_a_command_without_a_model_needs_no_libtorch() {
  assay && assay audit run && assay run --help && assay --root run tables && assay golden diff check
  lacks calls libtorch
  has calls -DASSAY_RUNNER=OFF
  assay --root x --json doctor
  has calls libtorch=
  has calls -DASSAY_RUNNER=ON
  called micromamba 2
}

test_every_command_that_runs_a_model_gets_the_runner() {
  local arguments
  for arguments in 'load x --budget-ms 5' 'versus x --route a --route b' 'reproduce latest'; do
    rm -rf "$checkout/build" && : >calls
    # shellcheck disable=SC2086 # Several words.
    FAKE_PART=runner assay $arguments
    has calls assay-libtorch
  done
}

test_a_server_needs_no_libtorch() {
  assay decide x --route 'a b' <<<typed
  has calls "asked decide x --route a b | home=$checkout stdin="
  lacks calls typed
  has out stdin=typed
  lacks out harness
  assay doctor --route=a && assay run --resume a && assay run --resume=a && assay campaign a
  assay golden check --route a && assay show --route a
  called asked 6
  called ninja 1
  lacks calls libtorch
}

test_the_runner_is_added_when_the_program_asks_for_it() {
  assay run x --route server
  FAKE_PART=runner assay campaign a
  has calls libtorch=
  has calls -DASSAY_RUNNER=ON
  has calls "assay assay-libtorch"
  has out "<campaign><a>"
  : >calls && assay run x --route server && assay campaign a
  [[ ! -s calls ]] || fail "it did something, with the runner built"
}

test_a_server_leaves_a_stale_runner_for_later() {
  assay run x
  called asked 0
  called micromamba 1
  echo edit >"$checkout/runners/b.cc" && : >calls
  assay run x --route server && assay run x --route server
  called ninja 1
  lacks calls libtorch
  FAKE_PART=runner assay run x --route local
  has calls "assay assay-libtorch"
  called cmake 0
  called micromamba 0
}

test_bad_arguments_are_left_to_the_real_call() {
  touch fail-asked && FAKE_PART=runner FAKE_EXIT_CODE=2 exits 2 "$checkout/tools/assay" run x --route a
  lacks err "are bad"
  lacks calls libtorch
  has out "<run><x><--route><a>"
}

test_a_route_in_a_pipe_is_not_read_twice() {
  mkfifo pipe
  assay run pipe --route server
  lacks calls libtorch
  local arguments
  for arguments in 'run x --route pipe' 'run x --route=/dev/stdin' 'campaign pipe'; do
    rm -rf "$checkout/build" && : >calls
    # shellcheck disable=SC2086 # Several words.
    assay $arguments
    called asked 0
    has calls assay-libtorch
  done
}

test_failing_to_add_libtorch_keeps_the_harness_working() {
  assay audit
  touch fail-micromamba && assay_fails run x
  assay audit
  called micromamba 2
  called ninja 1
}

test_a_changed_pin_makes_a_new_environment_and_a_comment_does_not() {
  assay run x
  echo "# a remark" >>"$checkout/environment.yml" && assay run x
  called micromamba 1
  printf '  - zstd=1.5\r\n' >>"$checkout/environment.yml" && assay run x
  called micromamba 2
  called cmake 2
  has calls " zstd=1.5 "
}

test_a_failed_install_shows_its_log_and_is_not_used() {
  touch fail-micromamba && assay_fails audit
  has err "the cause of the failure"
  called cmake 0
  rm fail-micromamba && assay audit
  called micromamba 2
}

test_a_killed_install_leaves_no_lock_and_is_not_used() {
  touch hold-micromamba
  set -m
  "$checkout/tools/assay" audit >out 2>err &
  set +m
  await cache/logs/cpu.log "says something"
  kill -KILL -- "-$!"
  rm hold-micromamba && assay audit
  called micromamba 2
}

test_a_failed_build_never_runs_the_old_program() {
  assay audit
  echo broken >"$checkout/harness/a.cc"
  touch fail-ninja && assay_fails audit
  has err "the cause of the failure"
  : >"$checkout/harness/a.cc" && assay_fails audit
  lacks out pid=
}

test_a_deleted_cache_is_made_again() {
  assay run x
  rm -rf cache && assay run x
  called micromamba 2
}

test_two_launchers_at_once_do_the_work_once() {
  touch hold-micromamba
  "$checkout/tools/assay" run x >out 2>err &
  local first=$!
  await calls micromamba
  "$checkout/tools/assay" run x >out2 2>err2 &
  await err2 "waiting for another launcher"
  rm hold-micromamba
  wait "$first"
  wait $!
  called micromamba 1
  called ninja 1
}

# progress_of SCRIPT [live]: shows 100 s of a step on a fake clock. The script plays each second `t` of it.
progress_of() {
  # shellcheck disable=SC2016 # For the inner shell.
  exits 0 bash -euo pipefail -c '. "$1"; script=$2; unset SECONDS; SECONDS=0; : >log
    sleep() { SECONDS=$((SECONDS + 1)) && t=$SECONDS && eval "$script" >>log; ((t <= 100)); }
    show_progress log "$3"' - "$checkout/tools/lib/common.sh" "$1" "${2:-plain}"
}
said() { [[ $(sed 's/^assay: *//' "$SCENE/err") == "$(printf '%s\n' "$@")" ]] || fail "it did not say: $*"; }

# shellcheck disable=SC2016 # For progress_of.
test_a_long_build_tells_its_share_and_the_time_left() {
  progress_of 'echo "[$t/110] Building CXX object a.o"; echo "a.cc:1: warning: a[1/2] is odd"'
  said '30 s, 27% done, about 1 min left' '1 min 0 s, 54% done, about 1 min left' \
    '1 min 30 s, 81% done, about 30 s left'
}

# shellcheck disable=SC2016 # For progress_of.
test_the_estimate_counts_crates_until_cargo_has_built_the_bridge_once() {
  seq -f 'name = "crate%g"' 201 >"$checkout/harness/text/bridge/Cargo.lock"
  mkdir -p cache/cargo/release/deps && touch cache/cargo/release/deps/earlier.rlib
  # Cargo starts late, and then nothing else ends.
  progress_of 'if ((t <= 40)); then echo "[$((t / 4))/15] a"; else : >"cache/cargo/release/deps/$t.rlib"; fi'
  said '30 s, 10% done' '1 min 0 s, 23% done, about 3 min left' '1 min 30 s, 34% done, about 3 min left'
  touch cache/cargo/release/deps/libassay_bridge-1.a
  progress_of 'echo "[$((t / 10))/10] a"'
  has err '1 min 0 s, 60% done, about 40 s left'
}

# shellcheck disable=SC2016 # For progress_of.
test_cache_hits_at_the_start_do_not_set_the_pace() {
  progress_of 'echo "[$((50 + t / 10))/75] a"'
  has err '1 min 0 s, 74% done, about 3 min left'
}

# shellcheck disable=SC2016 # For progress_of.
test_without_a_pace_there_is_no_estimate() {
  progress_of 'echo "[3/70] a"'
  said '30 s, 4% done' '1 min 0 s, 4% done' '1 min 30 s, 4% done'
  progress_of 'echo "Linking zlib"; echo "[0/2] Re-checking globbed directories"; echo "[1/2] Re-running CMake"'
  said '30 s' '1 min 0 s' '1 min 30 s'
}

# shellcheck disable=SC2016 # For progress_of.
test_a_terminal_gets_one_line_that_is_redrawn() {
  progress_of 'echo "[$t/200] a.o"' live
  has err $'\r\033[K  20 s, 10% done  [20/200] a.o\r'
  has err $'\r\033[K  50 s, 25% done, about 3 min left  [50/200] a.o\r'
  [[ $(wc -l <err) -eq 0 ]] || fail "it began a new line"
}

test_a_step_reports_to_a_file_only_when_it_is_long() {
  assay audit
  lacks err 'assay:   '
  # shellcheck disable=SC2016 # For the inner shell, where the clock runs fast.
  NINJA_STATUS='%p ' exits 0 bash -euc '. "$1"; sleep() { command sleep 0.1; SECONDS=$((SECONDS + 30)); }
    build() { echo "${NINJA_STATUS:-[1/4] }a"; until grep -q % err || ((SECONDS > 9000)); do sleep; done; }
    step building log build' - "$checkout/tools/lib/common.sh"
  has err ' s, 25% done'
  lacks err $'\r'
}

test_the_compiler_is_condas_but_not_its_flags() {
  CXX=mine CXXFLAGS=-ffast-math ASSAY_JOBS=7 assay audit
  has calls "-j 7 assay | CXXFLAGS= CXX=pinned-c++"
}

test_another_checkouts_bridge_is_never_linked() {
  assay audit
  mkdir -p cache/cargo/release/.fingerprint/{assay-bridge-1,serde-1}
  cp -R "$checkout" other && exits 0 other/tools/assay audit
  has calls "-S $SCENE/other "
  [[ -d cache/cargo/release/.fingerprint/assay-bridge-1 ]] || fail "the same bridge was dropped"
  echo edit >other/harness/text/bridge/lib.rs && exits 0 other/tools/assay audit
  [[ $(ls cache/cargo/release/.fingerprint) == serde-1 ]] || fail "not just the bridge was dropped"
}

test_the_cache_follows_xdg() {
  ASSAY_CACHE='' assay audit
  has calls "--prefix $HOME/.cache/assay/"
  ASSAY_CACHE='' XDG_CACHE_HOME=$SCENE/xdg assay audit
  has calls "--prefix $SCENE/xdg/assay/"
  ASSAY_CACHE="$SCENE/a b" assay_fails audit
  has err "without spaces"
}

test_cuda_takes_libtorch_from_pypi_and_only_for_the_runner() {
  ASSAY_BACKEND=cuda assay audit
  lacks calls torch==
  ASSAY_BACKEND=cuda ASSAY_TORCH=2.11.0 assay run x
  has calls "--target $SCENE/cache/torch/2.11.0.part torch==2.11.0 "
  has calls "-B $checkout/build/cuda "
  has calls "-DTorch_DIR=$SCENE/cache/torch/2.11.0/torch/"
  has calls -DASSAY_RUNNER=ON
  lacks calls libtorch=
  ASSAY_BACKEND=cuda assay run x
  has calls "torch==$(sed -n 's/.*libtorch=\([0-9.]*\).*/\1/p' "$checkout/environment.yml") "
  called micromamba 1
  called ninja 3
}

test_a_failed_install_of_pytorch_is_not_used_and_names_the_way_out() {
  touch fail-python && ASSAY_BACKEND=cuda assay_fails run x
  has err "ASSAY_BACKEND=cpu"
  [[ -z $(ls cache/torch) ]] || fail "it left a folder"
  ASSAY_BACKEND=cuda ASSAY_TORCH=2.11 assay_fails run x
  has err "in full"
}

test_the_wheel_is_built_for_the_named_pytorch_whatever_the_backend() {
  exits 0 "$checkout/tools/wheel" --out 'a b' --torch=2.12.1
  has calls " torch==2.12.1 "
  has calls "-B $checkout/build/wheel "
  has calls "--torch 2.12.1 --out=a b |"
  exits 2 "$checkout/tools/wheel"
  exits 2 "$checkout/tools/wheel" --out
  exits 2 "$checkout/tools/wheel" --out calls
}

test_a_failed_cuda_environment_for_transformers_names_the_way_out() {
  touch fail-micromamba
  ASSAY_BACKEND=cuda exits 3 "$checkout/tools/assay-transformers" --install
  lacks calls pytorch=
  has out "ASSAY_BACKEND=cpu does without CUDA"
}

test_macos_gets_no_linux_package() {
  FAKE_PLATFORM='Darwin arm64' ASSAY_BACKEND='' assay run x
  has calls cxx-compiler
  has calls nlohmann_json=
  lacks calls linux-64
  lacks calls mkl
  has calls " torch=="
  lacks calls cuda
}

test_an_unknown_platform_or_backend_is_refused() {
  FAKE_PLATFORM='Linux riscv64' assay_fails run x
  has err "plain CMake"
  ASSAY_BACKEND=gpu assay_fails run x
  has err "use cpu or cuda"
  FAKE_PLATFORM='Darwin arm64' ASSAY_BACKEND=cuda assay_fails run x
  called micromamba 0
}

test_pypi_packages_go_to_pip() {
  printf '%s\n' 'dependencies:' '  - python=3.12' '  - pip:' '      - six==1.16.0' '  - zlib' >extra.yml
  # shellcheck disable=SC2016 # For the inner shell.
  exits 0 bash -euc '. "$1"; locked ensure_environment extra "$(read_packages "" extra.yml)"' - \
    "$checkout/tools/lib/environment.sh"
  has calls " python=3.12 zlib |"
  has calls "python -m pip install six==1.16.0 |"
}

test_tests_and_launcher_share_one_configuration() {
  assay run x
  exits 0 "$checkout/tools/test" -R 'a b'
  has calls "assay assay-libtorch tests |"
  has calls "-R a b |"
  has calls -DASSAY_WERROR=ON
  assay run x
  called cmake 1
  called ninja 2
  touch fail-ctest && exits 1 "$checkout/tools/test"
}

test_one_part_runs_alone_in_a_folder_of_its_own() {
  exits 0 "$checkout/tools/test" -R 'a b' --only=thread
  has calls "-B $checkout/build/thread -G Ninja -DASSAY_SANITIZE=thread"
  has calls "--test-dir $checkout/build/thread"
  has calls "-R a b |"
  lacks calls assay-libtorch
  called ctest 1
  exits 2 "$checkout/tools/test" --only=nonesuch
  exits 2 "$checkout/tools/test" --only=fuzz:nonesuch
  exits 2 "$checkout/tools/test" --only=fuzz --fuzz-seconds=0
}

test_the_full_test_goes_on_after_a_part_fails() {
  mkdir -p "$checkout/tests/fuzz" && touch "$checkout/tests/fuzz/rows_fuzz.cc"
  exits 0 "$checkout/tools/test" --only=address
  ln -s "$SCENE/fake_tool.sh" "$checkout/build/address/bin/rows_fuzzer"
  touch fail-ctest && exits 1 "$checkout/tools/test" --full --fuzz-seconds=7
  has err "failed: tests, gateway, wheel, address, thread"
  has calls " -max_total_time=7 "
  touch fail-rows_fuzzer && exits 1 "$checkout/tools/test" --only=fuzz:rows
  has err "rows_fuzzer: the cause of the failure"
}

test_a_sanitizers_report_fails_a_command_that_succeeded() {
  # shellcheck disable=SC2016 # For the inner shell.
  local script='. "$1"; with_reports "$PWD" sh -c "$2"' library=$checkout/tools/lib/sanitizers.sh
  exits 1 bash -euc "$script" - "$library" 'echo "a data race" >reports/report.7'
  has err "a data race"
  exits 0 bash -euc "$script" - "$library" true
}

# reports NAME STATUS LINE...: adds a test and its output to the report that the fake ctest writes.
reports() {
  printf '%s\n' "<testcase name=\"$1\" classname=\"$1\" time=\"0\" status=\"$2\">" '<system-out>Running' \
    "${@:3}" '</system-out>' '</testcase>' >>"$SCENE/report"
}
skips() { reports "$1" notrun 'a_test.cc:7: Skipped' "$2" '' "[  SKIPPED ] $1"; }

# A machine that has all the services but chromium, and on which nothing is really done as root.
set_up_ci() {
  cp -R "$here/../../.ci" "$checkout"
  sed 's/ chromium:/ no-such-program:/' "$here/../../.ci/test" >"$checkout/.ci/test"
  local name
  for name in id sudo apt-get ssh-keygen sshd slurmctld munged ip; do ln -s "$SCENE/fake_tool.sh" "bin/$name"; done
  reports docs.links run OK
}

test_ci_passes_the_expected_skips() {
  set_up_ci
  exits 0 "$checkout/.ci/test"
  skips suite.A.B 'needs ../shared'
  skips hub.A.B 'no network: it timed out'
  skips end_to_end.Slurm.A 'the Slurm cluster needs root, and the right to make namespaces'
  reports end_to_end.Slurm.AJobThatReachesItsTimeLimitIsContinued disabled
  exits 0 "$checkout/.ci/test"
  has out "1 passed, 0 failed, 4 skipped"
  echo '(' >>"$checkout/.ci/expected-skips" && exits 1 "$checkout/.ci/test"
}

test_ci_names_every_other_skip_and_a_user_is_only_told() {
  set_up_ci
  skips a.Expected 'needs ../shared'
  skips a.Longer 'needs ../shared &amp; more'
  skips a.Silent ''
  reports a.Off disabled
  reports a.Code notrun '<skipped message="SKIP_RETURN_CODE=77"/>'
  reports docs.quiet run 'OK (skipped=2)'
  reports docs.verbose run "test_a (A.test_a) ... skipped 'no pandoc'" 'OK (skipped=1)'
  exits 1 "$checkout/.ci/run"
  [[ $(sed '1,/does not list/d' err) == "a.Longer: needs ../shared & more
a.Silent: no reason given
a.Off: disabled
a.Code: SKIP_RETURN_CODE=77
docs.quiet: unittest says OK (skipped=2); run it with -v for the reasons
docs.verbose: no pandoc" ]] || fail "not just those were named"
  exits 0 "$checkout/tools/test"
  has out "1 skipped: no pandoc"
}

test_ci_excuses_only_a_package_that_it_had_no_right_to_install() {
  set_up_ci
  skips report.A.B 'chromium is not installed'
  exits 1 "$checkout/.ci/test"
  has calls "apt-get install -qq --no-install-recommends chromium |"
  touch fail-apt-get && exits 3 "$checkout/.ci/test"
  has err "could not install chromium"
  touch fail-sudo && exits 0 "$checkout/.ci/test"
  has err "installing chromium needs apt-get and root"
  skips end_to_end.Ssh.A "OpenSSH's server is not installed (Debian: openssh-server)"
  exits 1 "$checkout/.ci/test"
}

test_ci_misses_the_python_tests() {
  set_up_ci
  : >report && reports base.A.B run
  exits 3 "$checkout/.ci/test"
  has err "found no Python"
}

if (($# == 1)); then
  set_up
  "test_$1"
else
  for name in $(declare -F | sed -n 's/^declare -f test_//p'); do
    echo "$name"
    "$BASH" "${BASH_SOURCE[0]}" "$name"
  done
fi
