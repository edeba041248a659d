#include "harness/audit/stored_tables.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/folders.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<TableFile> files_of_version(int version) {
  return {{kMarkdownTablesFile, fmt::format("# Final results\n\nTables version {}.\n", version)},
          {kCsvTablesFile, fmt::format("tables_version,suite\n{},small\n", version)},
          {kComparisonsFile, fmt::format("{{\n  \"tables_version\": {},\n  \"pairs\": []\n}}\n", version)}};
}

class StoredTables : public testing::Test {
 protected:
  void store(int version) const {
    for (const TableFile& file : files_of_version(version)) folder.write(file.name, file.text);
  }
  TablesState check_as_version(int version) {
    return check_tables(folder.path(), files_of_version(version), version, findings);
  }

  TempFolder folder;
  Findings findings;
};

TEST_F(StoredTables, AnOlderVersionCannotBeCheckedAndFails) {
  store(1);
  EXPECT_EQ(check_as_version(2), TablesState::kOlder);
  EXPECT_EQ(findings.failure_count(), 3U);
  EXPECT_THAT(findings.result().failures, testing::Each(HasSubstr("were not checked; regenerate")));
}

TEST_F(StoredTables, AVersionThatNeverExistedIsAnEdit) {
  store(0);
  EXPECT_EQ(check_as_version(1), TablesState::kCompared);
  EXPECT_EQ(findings.failure_count(), 3U);
}

TEST_F(StoredTables, OneFileCannotBeOlderThanTheOthers) {
  store(2);
  folder.write(kMarkdownTablesFile, files_of_version(1).front().text);
  EXPECT_EQ(check_as_version(2), TablesState::kCompared);
  EXPECT_THAT(findings.result().failures, ElementsAre(HasSubstr("TABLES.md")));
}

TEST_F(StoredTables, ANewerVersionAsksForAnUpdate) {
  store(3);
  check_as_version(2);
  EXPECT_THAT(findings.result().failures, testing::Each(HasSubstr("update assay")));
  EXPECT_EQ(findings.failure_count(), 3U);
}

}  // namespace
}  // namespace assay
