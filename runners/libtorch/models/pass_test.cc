#include "runners/libtorch/models/pass.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "runners/libtorch/models/pass_tables.h"

namespace assay::libtorch {
namespace {

using testing::ElementsAre;

// By the rule that the device applies to the tables.
Indices seen_by(const Ancestry& ancestry, std::int64_t slot, std::int64_t window = Ancestry::kNoWindow) {
  const Pass pass = Pass::run_of(0, 8 - ancestry.slot_of(0));
  const std::vector<LayerType> types = {{window}};
  const PassTables tables(pass, ancestry, {}, types, 0);
  const Indices row = tables.row_table({slot - ancestry.slot_of(0)});
  const std::int64_t oldest = row[PassTables::oldest_line(0)];
  const std::int64_t newest = row[PassTables::newest_line(0)];
  const Indices keys = tables.key_table(10);
  Indices slots;
  for (std::int64_t key = 0; key < 10; ++key) {
    if (oldest <= keys[key] && keys[key] <= newest && newest < keys[10 + key]) slots.push_back(key);
  }
  return slots;
}

TEST(Ancestry, RowSeesItsAncestorsAndNoOtherBranch) {
  const Ancestry ancestry({3, 4, 4, 2, 3});  // in slots 3 to 7
  EXPECT_THAT(seen_by(ancestry, 4), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(seen_by(ancestry, 5), ElementsAre(0, 1, 2, 3, 5));
  EXPECT_THAT(seen_by(ancestry, 7), ElementsAre(0, 1, 6, 7));
  EXPECT_EQ(ancestry.trunk_length(), 2);
  EXPECT_THAT(ancestry.last_branch(), ElementsAre(6, 7));
}

TEST(Ancestry, WindowCountsPositionsAndNotRows) {
  const Ancestry ancestry({3, 4, 4, 2, 3});  // in slots 3 to 7
  EXPECT_THAT(seen_by(ancestry, 4, 3), ElementsAre(2, 3, 4));
  EXPECT_THAT(seen_by(ancestry, 5, 3), ElementsAre(2, 3, 5));
  EXPECT_THAT(seen_by(ancestry, 7, 1), ElementsAre(7));
  EXPECT_THAT(seen_by(ancestry, 7, 2), ElementsAre(6, 7));
  EXPECT_THAT(seen_by(ancestry, 7, 3), ElementsAre(1, 6, 7));
  EXPECT_THAT(seen_by(ancestry, 7, 5), ElementsAre(0, 1, 6, 7));
}

TEST(Ancestry, TreeThatGrewInAnyOrderIsSeenByItsParents) {
  const Ancestry ancestry(Growth{3, {2, 2, 3, 4, 3}}, 3);  // in slots 5 to 7
  EXPECT_THAT(seen_by(ancestry, 5), ElementsAre(0, 1, 2, 3, 5));
  EXPECT_THAT(seen_by(ancestry, 6), ElementsAre(0, 1, 2, 4, 6));
  EXPECT_THAT(seen_by(ancestry, 7, 3), ElementsAre(2, 3, 7));
}

TEST(Ancestry, HistoryBeforeTheFirstTokenIsBlank) {
  const Ancestry ancestry(Indices{0, 1});
  EXPECT_EQ(ancestry.parent(0), Ancestry::kNone);
  EXPECT_EQ(ancestry.parent(Ancestry::kNone), Ancestry::kNone);
}

TEST(Ancestry, GapOrSecondRootIsRefused) {
  EXPECT_THROW(Ancestry(Indices{3, 5}), std::logic_error);
  EXPECT_THROW(Ancestry({0, 1, 0}), std::logic_error);
}

TEST(Blocks, CoverEveryRowAndNoMaskedOneEndsInATileOfOneQuery) {
  const std::vector<LayerType> types(1);
  for (const std::int64_t count : {1, 33, 64, 65, 129, 130, 257}) {
    const Pass pass = Pass::run_of(5, count);
    const Ancestry ancestry(pass.positions);
    const auto blocks =
        PassTables(pass, ancestry, {}, types, 0).blocks(Pass::run_of(0, count).positions, 100);
    std::int64_t covered = 0;
    for (const Block& block : blocks.at(0)) {
      EXPECT_EQ(block.first, covered);
      EXPECT_TRUE(block.count == 1 || block.count % 32 != 1) << count;
      covered += block.count;
    }
    EXPECT_EQ(covered, count);
  }
}

TEST(EvenPiece, LeavesNoSmallRemainder) {
  EXPECT_EQ(even_piece(1024, 1024), 1024);
  EXPECT_EQ(even_piece(1025, 1024), 513);
}

}  // namespace
}  // namespace assay::libtorch
