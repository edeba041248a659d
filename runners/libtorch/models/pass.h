// The tokens of one trip through the layers, and which of them may see which.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "harness/protocol/tokens.h"

namespace assay::libtorch {

using Indices = std::vector<std::int64_t>;

// A tree that grows over several passes and keeps all its rows in the cache, each after its parent.
struct Growth {
  std::int64_t trunk_length = 0;  // the tokens before it, which are in the slots of their positions
  Indices parents;                // the parent's slot for each later slot; a pass's own rows come last
};

// Without a `growth`, rows are the nodes of a tree in depth-first order, so positions alone give its shape: a
// row follows the nearest earlier row whose position is one less, or else the cached token at that position.
// Plain text is the tree with one branch.
struct Pass {
  TokenIds tokens;    // one for each row, for each sequence of the cache in turn
  Indices positions;  // one for each row
  Indices outputs;    // ascending: the rows whose final state is wanted
  std::optional<Growth> growth;

  // `rows` consecutive positions from `start`, with no tokens or outputs yet.
  static Pass run_of(std::int64_t start, std::int64_t rows);
};

// Where a pass lies in the cache. Its rows take the slots after those of the earlier tokens.
class Ancestry {
 public:
  static constexpr std::int64_t kNone = -1;
  static constexpr std::int64_t kNoWindow = std::numeric_limits<std::int64_t>::max();

  explicit Ancestry(const Indices& positions);
  Ancestry(const Growth& growth, std::int64_t rows);

  // Of a single row, without allocating.
  static Ancestry of_one(std::int64_t position) { return {position, position + 1}; }

  std::int64_t slot_of(std::int64_t row) const { return first_slot_ + row; }

  // The slot of the token before the one in `slot`; kNone before the first token, and before kNone.
  std::int64_t parent(std::int64_t slot) const;

  // Whether the token in `slot` follows every slot before it.
  bool on_trunk(std::int64_t slot) const { return slot < trunk_end_; }

  // The slots before the first row that must hold the tokens of those positions.
  std::int64_t settled_length() const { return std::min(first_slot_, trunk_end_); }

  // The earliest slot that the token in `slot` sees. A window counts that token and its ancestors, so it goes
  // by position, however many rows of other branches lie between them.
  std::int64_t oldest_seen(std::int64_t slot, std::int64_t window) const;

  // The path to the last row: every slot before trunk_length(), then these.
  Indices last_branch() const;
  std::int64_t trunk_length() const;

 private:
  Ancestry(std::int64_t first_slot, std::int64_t end_slot)
      : first_slot_(first_slot), end_slot_(end_slot), trunk_end_(end_slot) {}

  std::int64_t first_slot_;
  std::int64_t end_slot_;
  std::int64_t trunk_end_;
  Indices parents_;  // of the last slots
};

// The positions from `first` up to `end`, whose tokens may see later ones and so must share a pass.
struct Group {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

// The slot after the last that the token in `slot` sees. Only in a layer with a window does a token look
// ahead, to the end of its group; the window still bounds how far it looks back. A prompt's slots are its
// positions.
std::int64_t sight_end(std::int64_t slot, std::int64_t window, std::span<const Group> groups);

// The first position from `end` on before which a pass may stop. `groups` ascend.
std::int64_t uncut_end(std::int64_t end, std::span<const Group> groups);

// The size of the fewest equal pieces, none over `most`, that cover `count`.
std::int64_t even_piece(std::int64_t count, std::int64_t most);

}  // namespace assay::libtorch
