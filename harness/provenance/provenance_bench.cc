// Hashing weights against `openssl dgst -sha256`, on the same file in the page cache.
#include <benchmark/benchmark.h>
#include <fcntl.h>

#include <algorithm>
#include <limits>
#include <string>

#include "harness/base/random.h"
#include "harness/base/stopwatch.h"
#include "harness/provenance/sha256.h"
#include "tests/support/folders.h"
#include "tests/support/run_command.h"

namespace assay {
namespace {

constexpr int kFileMebibytes = 384;

void write_weights(const fs::path& path) {
  std::string block(std::size_t{1} << 20U, '\0');
  Random random(1);
  for (char& byte : block) byte = static_cast<char>(random.next());
  const Descriptor file = open_for_writing(path, O_TRUNC);
  for (int count = 0; count < kFileMebibytes; ++count) write_all(file, block, path);
}

// The two take turns, and the ratio is of each one's fastest pass, which other load disturbs least.
void digest_file_against_openssl(benchmark::State& state) {
  const TempFolder folder;
  const fs::path path = folder / "weights";
  write_weights(path);
  double own_ms = std::numeric_limits<double>::infinity();
  double openssl_ms = own_ms;
  for ([[maybe_unused]] const auto pass : state) {
    const Stopwatch own;
    const FileDigest digest = digest_file(path);
    state.SetIterationTime(own.elapsed_ms() / 1000);
    own_ms = std::min(own_ms, own.elapsed_ms());

    const Stopwatch openssl;
    const CommandResult result =
        run_command({.argv = {"openssl", "dgst", "-sha256", "-r", path}}, Seconds(120));
    openssl_ms = std::min(openssl_ms, openssl.elapsed_ms());
    if (!result.output.starts_with(digest.sha256)) {
      state.SkipWithError("openssl gives another hash");
      return;
    }
  }
  state.counters["MiB_per_s"] = kFileMebibytes * 1000 / own_ms;
  state.counters["time_over_openssl"] = own_ms / openssl_ms;
}
BENCHMARK(digest_file_against_openssl)->Iterations(5)->UseManualTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace assay
