// The audit against random changes to the stored runs, which between them hold every kind of file.
#include "harness/audit/audit.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "harness/record/hash_list.h"
#include "tests/properties/property.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

// What a lax reader would pass over, or take for the byte that was there.
constexpr std::string_view kInconspicuous(" \t\r\n*/.0\0", 9);

// `bytes` with one byte replaced, inserted or deleted.
std::string draw_change(std::string bytes) {
  const bool inserts = one_time_in(3);
  const int last = static_cast<int>(bytes.size()) - (inserts ? 0 : 1);
  const auto at =
      static_cast<std::size_t>(one_time_in(5) ? draw_from(std::array{0, last}) : draw_between(0, last));
  if (!inserts && one_time_in(3)) return bytes.erase(at, 1);
  const auto in_other_case = static_cast<char>(bytes[at] ^ ('a' - 'A'));
  const char byte = draw_from(
      std::array{static_cast<char>(draw_between(0, 255)), draw_from(kInconspicuous), in_other_case});
  RC_PRE(inserts || byte != bytes[at]);
  return bytes.replace(at, inserts ? 0 : 1, 1, byte);
}

class StoredRun : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    fs::copy(source_path("tests/stored") / GetParam(), run_.path(), fs::copy_options::recursive);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(run_.path())) {
      if (entry.is_regular_file()) files_.push_back(entry.path().lexically_relative(run_.path()));
    }
    std::ranges::sort(files_);
  }

  std::vector<std::string> failures() const { return audit({.runs = {run_.path()}}).checked.failures; }

  bool passes_with(const std::string& name, const std::string& bytes) const {
    const std::string original = read_file(run_ / name);
    run_.write(name, bytes);
    const bool passes = failures().empty();
    run_.write(name, original);
    return passes;
  }

  TempFolder run_;
  std::vector<std::string> files_;
};

TEST_P(StoredRun, AnyOneByteChangeFailsItsAudit) {
  check_property(300, [&] {
    // No hash covers the hash list, so it gets more than its share.
    const std::string name = one_time_in(2) ? std::string(kHashListFile) : draw_from(files_);
    RC_LOG() << "in " << name << '\n';
    RC_ASSERT(!passes_with(name, draw_change(read_file(run_ / name))));
  });
  EXPECT_EQ(failures(), std::vector<std::string>()) << "without any change";
}

// Random draws would miss a single lax spelling, such as sha256sum's " *" before a name. So every change is
// parsed, and one that leaves the list as it was must fail the audit in another way.
TEST_P(StoredRun, NoOneByteChangeToTheHashListGoesUnseen) {
  const std::string name(kHashListFile);
  const std::string original = read_file(run_ / name);
  const HashList hashes = parse_hash_list(original).hashes;
  ASSERT_EQ(hashes.size(), files_.size() - 1);
  const auto expect_seen = [&](std::size_t at, std::size_t removed, const std::string& inserted) {
    const std::string changed = std::string(original).replace(at, removed, inserted);
    const ParsedHashList parsed = parse_hash_list(changed);
    if (changed == original || !parsed.faults.empty() || parsed.hashes != hashes) return;
    EXPECT_FALSE(passes_with(name, changed)) << changed;
  };
  for (std::size_t at = 0; at <= original.size(); ++at) {
    expect_seen(at, 1, "");
    for (int byte = 0; byte < 256; ++byte) {
      for (const std::size_t removed : {0, 1}) expect_seen(at, removed, {static_cast<char>(byte)});
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EachFormat, StoredRun,
                         testing::Values("format-1/run", "format-1/media-run", "format-2/run",
                                         "format-2/load-run"),
                         [](const auto& parameters) {
                           return replace_all(replace_all(parameters.param, "-", "_"), "/", "_");
                         });

}  // namespace
}  // namespace assay
