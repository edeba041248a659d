# shellcheck shell=bash
# Runs the tests of a build folder.

# shellcheck source=tools/lib/build.sh
. "$(dirname "${BASH_SOURCE[0]}")/build.sh"

# list_skips REPORT: prints `TEST: REASON` for each skip in ctest's JUnit report.
list_skips() {
  awk -F '"' '
    function skip(reason) { print name ": " reason; told = 1 }
    /<testcase / { name = $2; told = 0; left_out = / status="(notrun|disabled)"/; why = "" }
    /<testcase .* status="disabled"/ { why = "disabled" }
    /<skipped message=/ { why = $2 }
    # GoogleTest gives the reason on the next line.
    after { skip($0 == "" ? "no reason given" : $0) }
    { after = left_out && /: Skipped$/ }
    # To ctest, a Python test that skips has passed. unittest gives reasons, in quotes, only with -v.
    sub(/.* \.\.\. skipped /, "") { skip(substr($0, 2, length($0) - 2)) }
    /^OK \(skipped=/ && !told { skip("unittest says " $0 "; run it with -v for the reasons") }
    /<\/testcase>/ && left_out && !told { skip(why) }
  ' "$1" | sed "s/&apos;/'/g; s/&quot;/\"/g; s/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g"
}

# run_ctest FOLDER [CTEST ARGUMENT...]: outside the environment, as users run the programs.
run_ctest() {
  local report=$1/tests.xml status=0
  rm -f "$report"
  # By default the report keeps only the first 1,024 bytes of a test that passed, and skips come last.
  "$toolchain/bin/ctest" --output-junit "$report" --test-output-size-passed 10000000 --test-dir "$1" -j2 \
    --output-on-failure --no-tests=error "${@:2}" || status=$?

  # ctest's own verdict counts a skipped test as passed.
  if [[ -f $report ]]; then
    list_skips "$report" | sed 's/^[^ ]* /skipped: /' | sort | uniq -c | sed 's/^ *//'
    count() { grep -c -E "<testcase .* status=\"($1)\"" "$report" || true; }
    echo "$(count run) passed, $(count fail) failed, $(count 'notrun|disabled') skipped"
  fi
  return "$status"
}
