#include "harness/provenance/source.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/provenance/embedded.h"
#include "harness/provenance/sha256.h"

namespace assay {
namespace {

// cmake/EmbedProvenance.cmake follows the same rule, and a test holds them together.
constexpr std::array kHashedRoots = {"CMakeLists.txt", "cmake",   "environment.yml",
                                     "environments",   "harness", "runners"};
constexpr std::array kLeftOutEndings = {"_bench.cc", "~", ".bak", ".orig", ".pyc", ".rej", ".swp", ".tmp"};

bool is_left_out(const fs::path& relative) {
  const std::string name = relative.filename();
  return name.starts_with('.') || name.starts_with('#') || name == "__pycache__" ||
         relative == "harness/text/bridge/target" || name.find("_test.") != std::string::npos ||
         std::ranges::any_of(kLeftOutEndings, [&](const char* ending) { return name.ends_with(ending); });
}

void add_hashes(const fs::path& checkout, const fs::path& relative,
                std::map<std::string, std::string>& hashes) {
  if (is_left_out(relative)) return;
  const fs::path path = checkout / relative;
  std::error_code error;
  if (fs::is_regular_file(path, error)) {
    hashes[relative.generic_string()] = digest_file(path).sha256;
  } else if (fs::is_directory(fs::symlink_status(path, error))) {
    const fs::directory_iterator entries(path, error);
    if (error) throw InputError("cannot read the folder {}: {}", path.string(), error.message());
    for (const auto& entry : entries) add_hashes(checkout, relative / entry.path().filename(), hashes);
  }
}

}  // namespace

Source embedded_source() {
  Source source;
  if (*kEmbedded.commit != '\0') {
    source.commit = kEmbedded.commit;
    source.differs_from_commit = kEmbedded.differs_from_commit;
  }
  for (const std::string_view line : split(kEmbedded.source_hashes, '\n')) {
    const std::size_t space = line.find(' ');
    if (space != std::string_view::npos) source.files.emplace(line.substr(space + 1), line.substr(0, space));
  }
  return source;
}

std::map<std::string, std::string> hash_source_tree(const fs::path& checkout) {
  std::map<std::string, std::string> hashes;
  for (const char* root : kHashedRoots) add_hashes(checkout, root, hashes);
  return hashes;
}

}  // namespace assay
