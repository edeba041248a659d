# shellcheck shell=bash
# Conda environments, made on first use in the cache folder. To have one more:
#
#   packages=$(read_packages '' "$root/environments/NAME.yml")
#   locked ensure_environment NAME "$packages"
#   "$(environment_prefix NAME "$packages")/bin/PROGRAM"

# shellcheck source=tools/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# read_packages MARKS FILE...: prints the files' dependencies, one a line. A later one replaces an earlier
# one of the same name, those with a `[mark]` among MARKS are left out, and PyPI's start with `pip:`.
read_packages() {
  awk -v marks="$1" '
    /^[a-z]/ { listing = ($1 == "dependencies:"); pip = 0 }
    listing && $1 == "-" {
      if (pip && index($0, "-") <= pip) pip = 0
      if ($2 == "pip:") { pip = index($0, "-"); next }
      spec = $0
      sub(/^ *- */, "", spec); sub(/#.*/, "", spec); gsub(/[ \t\r"]/, "", spec)
      if (pip) spec = "pip:" spec
      name = spec
      sub(/[=<>!~].*/, "", name)
      if (!(name in specs)) order[++count] = name
      specs[name] = spec
      for (i = split(marks, mark, " "); i > 0; i--) if (index($0, "[" mark[i] "]")) specs[name] = ""
    }
    END { for (i = 1; i <= count; i++) if (specs[order[i]] != "") print specs[order[i]] }
  ' "${@:2}"
}

# environment_prefix NAME PACKAGES: prints the environment's folder, which changes with its packages.
environment_prefix() { echo "$cache/environments/$1-$(checksum <<<"$2")"; }

# has_packages PREFIX PACKAGES: the list is written last, so a half-made environment has none.
has_packages() { [[ -f $1/assay-packages && $(<"$1/assay-packages") == "$2" ]]; }

# rattler_create PREFIX SPEC...: for a machine without conda. 0.25 is the last for macOS's Python 3.9.
rattler_create() {
  local venv=$cache/rattler
  if ! "$venv/bin/python" -c 'import rattler' 2>/dev/null; then
    if ! python3 -m venv --clear "$venv"; then
      echo "Install micromamba, mamba or conda, or Python 3.9 or later with its venv module."
      return 1
    fi
    "$venv/bin/python" -m pip install --only-binary :all: py-rattler==0.25.0 || return
  fi
  RATTLER_CACHE_DIR=$cache/rattler-packages "$venv/bin/python" "$root/tools/lib/rattler_create.py" "$@"
}

# conda_create PREFIX SPEC...: uses the first package manager that the machine has.
conda_create() {
  local manager
  for manager in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    command -v "$manager" >/dev/null || continue
    [[ $manager != *micromamba ]] || export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba}
    "$manager" create --yes --override-channels --channel conda-forge --prefix "$@"
    return
  done
  rattler_create "$@"
}

# pip_install PREFIX ARGUMENT...: pip would take a package that it finds elsewhere for installed, or install
# it elsewhere.
pip_install() (
  unset PYTHONHOME PYTHONPATH PIP_PREFIX PIP_TARGET
  PYTHONNOUSERSITE=1 PIP_USER=0 PIP_REQUIRE_VIRTUALENV=0 "$1/bin/python" -m pip install "${@:2}"
)

# install_packages PREFIX PACKAGES
install_packages() {
  local spec conda=() pip=()
  while read -r spec; do
    if [[ $spec == pip:* ]]; then pip+=("${spec#pip:}"); else conda+=("$spec"); fi
  done <<<"$2"
  conda_create "$1" "${conda[@]}" || return
  [[ -z ${pip[*]:-} ]] || pip_install "$1" "${pip[@]}" || return
  echo "$2" >"$1/assay-packages"
}

# ensure_environment NAME PACKAGES [SOME]: makes the environment unless it is there. With SOME, a part of
# PACKAGES, that part is enough; asking for all of them later fills the same folder. Needs the lock.
ensure_environment() {
  local wanted=${3:-$2} prefix
  prefix=$(environment_prefix "$1" "$2")
  if has_packages "$prefix" "$2" || has_packages "$prefix" "$wanted"; then return; fi

  # An environment cannot be made elsewhere and moved in, so the smaller one steps aside until then.
  if [[ -f $prefix/assay-packages ]]; then rm -rf "$prefix.old" && mv "$prefix" "$prefix.old"; fi
  { rm -rf "$prefix" && mkdir -p "$cache/environments"; } || die "cannot write to $cache/environments"
  if ! step "installing the $1 environment in $prefix" "$cache/logs/$1.log" \
    install_packages "$prefix" "$wanted"; then
    rm -rf "$prefix"
    [[ ! -d $prefix.old ]] || mv "$prefix.old" "$prefix"
    [[ $1 != *cuda ]] || say "ASSAY_BACKEND=cpu does without CUDA"
    die "could not install the $1 environment; it needs conda-forge, PyPI and some free disk"
  fi
  rm -rf "$prefix.old"
}

# activate PREFIX: sets what `conda activate` would. Call it in a subshell.
activate() {
  local script
  export CONDA_PREFIX=$1 PATH=$1/bin:$PATH
  set +eu
  for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    # shellcheck disable=SC1090 # They come with the packages.
    [[ ! -f $script ]] || . "$script" >/dev/null
  done
  set -u
}
