// A pass as two small tables of integers. From them the device makes the masks, the rotations and the
// convolutions' history, so that nothing of the size of rows times keys comes from the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runners/libtorch/models/layer_types.h"
#include "runners/libtorch/models/pass.h"

namespace assay::libtorch {

// Consecutive queries that attend in one call.
struct Block {
  enum class Sight : char { kAll, kCausal, kMasked };

  std::int64_t first = 0;  // among the queries
  std::int64_t count = 0;
  std::int64_t first_key = 0;  // no slot outside this range is seen
  std::int64_t keys = 0;
  Sight sight = Sight::kMasked;
};

// Slots are ranked by a depth-first walk of their tree, so a slot's descendants have the ranks just after its
// own. A query sees a key whose rank is from its `oldest` to its `newest`, if `newest` is before the key's
// end.
class PassTables {
 public:
  // The lines of the two tables.
  static constexpr std::int64_t kRank = 0, kEnd = 1, kKeyLines = 2;
  static constexpr std::int64_t kSlot = 0, kPosition = 1;
  static std::int64_t oldest_line(std::size_t type) { return 2 + (2 * static_cast<std::int64_t>(type)); }
  static std::int64_t newest_line(std::size_t type) { return oldest_line(type) + 1; }
  // For each tap, oldest first, the slot that a query reads.
  static std::int64_t first_tap_line(std::size_t types) { return oldest_line(types); }
  static std::int64_t row_lines(std::size_t types, std::int64_t taps) { return first_tap_line(types) + taps; }

  // All must outlive this.
  PassTables(const Pass& pass, const Ancestry& ancestry, std::span<const Group> groups,
             std::span<const LayerType> types, std::int64_t taps);

  // Through the pass's last row.
  std::int64_t slots() const { return std::ssize(ranks_); }

  // [kKeyLines, width]. Nothing sees the slots past the pass.
  Indices key_table(std::int64_t width) const;

  // [row_lines, rows.size()], for these rows of the pass.
  Indices row_table(const Indices& rows) const;

  // By layer type. Only a block that needs no mask has more than `most_rows`.
  std::vector<std::vector<Block>> blocks(const Indices& rows, std::int64_t most_rows) const;

 private:
  Block block_of(const Indices& rows, std::int64_t first, std::int64_t count, std::int64_t window) const;

  const Pass* pass_;
  const Ancestry* ancestry_;
  std::span<const Group> groups_;
  std::span<const LayerType> types_;
  std::int64_t taps_;
  Indices ranks_;  // these two by slot
  Indices sizes_;  // with all its descendants
};

}  // namespace assay::libtorch
