# shellcheck shell=bash
# Paths, messages, logged steps and the lock. Like all of tools/, this runs on macOS's bash 3.2.

say() { printf 'assay: %s\n' "$*" >&2; }

# These end with the program's own exit codes: 3 for "the environment failed", and 2 for bad input.
die() {
  say "$*"
  exit 3
}
refuse() {
  say "$*; see tools/${0##*/} --help"
  exit 2
}
trap 'echo >&2; die "interrupted"' INT

# shellcheck disable=SC2034 # For the scripts that source this one.
root=$(CDPATH='' cd -P -- "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

[[ -n ${ASSAY_CACHE:-}${XDG_CACHE_HOME:-}${HOME:-} ]] || die "HOME is not set; set ASSAY_CACHE to a folder"
cache=${ASSAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/assay}
[[ $cache == /* ]] || cache=$PWD/$cache
[[ $cache != *[[:space:]]* ]] ||
  die "conda's compilers cannot work under '$cache'; set ASSAY_CACHE to a folder without spaces"

# Prints a short name for the text on stdin.
checksum() {
  local sum _
  cksum | { read -r sum _ && printf '%08x\n' "$sum"; }
}

# Prints how many compilers may run at once: one a core, with 2 GiB each.
job_count() {
  [[ -z ${ASSAY_JOBS:-} ]] || { echo "$ASSAY_JOBS" && return; }
  local cores bytes limit
  # nproc knows a batch job's share of the cores, but would also obey OpenMP's variables.
  cores=$(OMP_NUM_THREADS='' OMP_THREAD_LIMIT='' nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
  bytes=$(sysctl -n hw.memsize 2>/dev/null || echo $(($(getconf _PHYS_PAGES) * $(getconf PAGE_SIZE))))
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  if [[ $limit == [0-9]* ]] && ((limit < bytes)); then bytes=$limit; fi
  local fit=$((bytes >> 31))
  echo $((fit < 1 ? 1 : fit < cores ? fit : cores))
}

# Prints how many crates a first build has yet to compile. Ninja sees all of Cargo's work as one edge. The
# lock file also lists other platforms' crates, which stand in for the last ones being the slowest.
crates_left() {
  local deps=$cache/cargo/release/deps listed=0
  local made=("$deps"/*.rlib) bridges=("$deps"/libassay_bridge-*.a)
  [[ -e ${bridges[0]} ]] || listed=$(grep -cs '^name = ' "$root/harness/text/bridge/Cargo.lock") || true
  echo $((listed > ${#made[@]} ? listed - ${#made[@]} : 0))
}

# measure_build LOG CRATES: prints the work done and the whole work of a Ninja build that began with that
# many crates left, or nothing for any other log. An edge takes about as long as four crates.
measure_build() {
  awk -F '[][/]' -v crates="$2" -v left="$(crates_left)" '
    /^\[[0-9]+\/[0-9]+\] / && !/\] Re-(checking|running)/ { finished = $2; edges = $3 }
    END { if (edges) print 4 * finished + crates - left, 4 * edges + crates }' "$1"
}

# show_progress LOG live|plain: reports on a step for as long as the launcher lives, in one line that is
# redrawn or in a new line every 30 s.
show_progress() {
  local start=$SECONDS next=30 early=0 crates taken work whole left line size
  crates=$(crates_left)
  # The sleep outlives this job, and must not hold the caller's pipes open.
  while sleep 1 >/dev/null 2>&1 && kill -0 $$ 2>/dev/null; do
    taken=$((SECONDS - start))
    if ((taken < 60)); then line="$taken s"; else line="$((taken / 60)) min $((taken % 60)) s"; fi
    read -r work whole <<<"$(measure_build "$1" "$crates")"
    if ((work < whole)); then
      line="$line, $((100 * work / whole))% done"
      # The pace leaves out the first 5 s, when ccache's hits rush by, and needs a fair sample.
      ((taken > 5)) || early=$work
      if ((taken >= 15 && 10 * (work - early) >= whole - early)); then
        left=$(((taken - 5) * (whole - work) / (work - early)))
        if ((left < 50)); then left="$((left / 10 + 1))0 s"; else left="$(((left + 30) / 60)) min"; fi
        line="$line, about $left left"
      fi
    fi
    if [[ $2 == live ]]; then
      size=$(stty size <&2 2>/dev/null) || size=0
      line="  $line  $(tail -n 1 "$1" | tr -d '\000-\037')"
      printf '\r\033[K%.*s' $((${size#* } > 1 ? ${size#* } - 1 : 79)) "$line" >&2
    elif ((taken >= next)); then
      say "  $line"
      next=$((taken + 30))
    fi
  done
}

# step MESSAGE LOG COMMAND...: runs the command with its output in the log, whose end is shown on failure.
step() {
  local message=$1 log=$2 style=plain progress status=0
  shift 2
  say "$message"
  : >"$log" || return
  if [[ -t 2 && ${TERM:-dumb} != dumb ]]; then style=live; fi
  show_progress "$log" "$style" 9>&- &
  progress=$!
  (unset NINJA_STATUS && "$@") </dev/null >>"$log" 2>&1 || status=$?
  { kill "$progress" && wait "$progress"; } 2>/dev/null || true
  [[ $style == plain ]] || printf '\r\033[K' >&2
  if ((status != 0)); then
    # Ninja goes on printing after an error, so start at the first failure if there is one.
    { grep -m 1 -A 60 '^FAILED:' "$log" || tail -n 40 "$log"; } | cut -c 1-400 >&2
    say "the whole log is $log"
  fi
  return "$status"
}

# take_lock [-n]: locks descriptor 9; with -n, without waiting. macOS has no flock(1), but has Perl.
take_lock() {
  if command -v flock >/dev/null; then
    flock "$@" 9
  else
    perl -MFcntl=:flock -e 'open(F, ">&=9") && flock(F, LOCK_EX | (@ARGV ? LOCK_NB : 0)) or exit 1' -- "$@"
  fi
}

# locked COMMAND...: runs the command while nobody else changes the cache or a build folder. The kernel
# holds the lock, so a killed launcher cannot leave it behind.
locked() {
  { mkdir -p "$cache/logs" && : >>"$cache/lock"; } ||
    die "cannot write to $cache; set ASSAY_CACHE to another folder"
  exec 9>>"$cache/lock"
  if ! take_lock -n; then
    say "waiting for another launcher to finish"
    take_lock || die "cannot lock $cache/lock; set ASSAY_CACHE to a folder on a disk that has locks"
  fi
  "$@"
  exec 9>&-
}
