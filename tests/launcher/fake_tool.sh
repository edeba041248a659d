#!/usr/bin/env bash
# Stands in for the tool whose name it is linked to. Every call is noted in $SCENE/calls. A tool fails while
# $SCENE/fail-TOOL exists, and waits while $SCENE/hold-TOOL does.
set -eu
tool=${0##*/}

[[ $tool != uname ]] || { echo "${FAKE_PLATFORM:-Linux x86_64}" && exit; }
[[ $tool != id ]] || { echo 1000 && exit; }
if [[ $tool == assay && -n ${ASSAY_ASK_PART:-} ]]; then
  echo "asked $* | home=$ASSAY_HOME stdin=$(cat)" >>"$SCENE/calls"
  echo "${FAKE_PART:-harness}"
  [[ ! -e $SCENE/fail-asked ]] || { echo "the arguments are bad" >&2 && exit 2; }
  exit
elif [[ $tool == assay ]]; then
  printf '%s\n' "pid=$$" "cwd=$PWD" "home=$ASSAY_HOME" "conda=${CONDA_PREFIX:-}" "stdin=$(cat)"
  printf '<%s>' "$@"
  exit "${FAKE_EXIT_CODE:-0}"
fi

echo "$tool $* | CXXFLAGS=${CXXFLAGS:-} CXX=${CXX:-}" >>"$SCENE/calls"
echo "$tool says something"
cat >/dev/null

case $tool in
  micromamba | mamba | conda)
    while [[ $1 != --prefix ]]; do shift; done
    mkdir -p "$2/bin" "$2/etc/conda/activate.d"
    for name in cmake ninja ctest python; do ln -s "$SCENE/fake_tool.sh" "$2/bin/$name"; done
    echo 'export CXX=pinned-c++ CXXFLAGS=-march=nocona' >"$2/etc/conda/activate.d/compiler.sh"
    ;;
  python) [[ ! $* =~ --target\ ([^ ]+) ]] || mkdir -p "${BASH_REMATCH[1]}" ;;
  ctest) [[ ! -f $SCENE/report ]] || cp "$SCENE/report" "$2" ;;
  sudo) [[ $* != *apt-get* ]] || tool=apt-get ;;
  ninja)
    mkdir -p "$2/bin"
    for target; do
      if [[ $target == assay* ]]; then ln -sf "$SCENE/fake_tool.sh" "$2/bin/$target"; fi
    done
    ;;
esac

for _ in {1..600}; do
  [[ -e $SCENE/hold-$tool ]] || break
  sleep 0.1
done
[[ ! -e $SCENE/fail-$tool ]] || { echo "$tool: the cause of the failure" >&2 && exit 1; }
