#include "runners/libtorch/models/pass_tables.h"

#include <algorithm>

namespace assay::libtorch {
namespace {

// PyTorch 2.11's memory-efficient attention on CUDA takes queries in tiles of this many, or twice that. If
// keys are shared between heads, it gives a last tile of one query the first query's mask, so no block ends
// in one.
constexpr std::int64_t kQueryTile = 32;

}  // namespace

// A slot comes after its parent.
PassTables::PassTables(const Pass& pass, const Ancestry& ancestry, std::span<const Group> groups,
                       std::span<const LayerType> types, std::int64_t taps)
    : pass_(&pass),
      ancestry_(&ancestry),
      groups_(groups),
      types_(types),
      taps_(taps),
      ranks_(ancestry.slot_of(std::ssize(pass.positions))),
      sizes_(ranks_.size(), 1) {
  for (std::int64_t slot = slots() - 1; slot > 0; --slot) sizes_[ancestry.parent(slot)] += sizes_[slot];
  Indices ranked(ranks_.size(), 1);  // of each slot and its descendants, so far
  for (std::int64_t slot = 1; slot < slots(); ++slot) {
    const std::int64_t parent = ancestry.parent(slot);
    ranks_[slot] = ranks_[parent] + ranked[parent];
    ranked[parent] += sizes_[slot];
  }
}

Indices PassTables::key_table(std::int64_t width) const {
  Indices table(kKeyLines * width);
  for (std::int64_t slot = 0; slot < slots(); ++slot) {
    table[(kRank * width) + slot] = ranks_[slot];
    table[(kEnd * width) + slot] = ranks_[slot] + sizes_[slot];
  }
  return table;
}

Indices PassTables::row_table(const Indices& rows) const {
  const std::int64_t width = std::ssize(rows);
  const std::int64_t first_tap = first_tap_line(types_.size());
  Indices table(row_lines(types_.size(), taps_) * width);
  for (std::int64_t index = 0; index < width; ++index) {
    const auto at = [&](std::int64_t line) -> std::int64_t& { return table[(line * width) + index]; };
    std::int64_t slot = ancestry_->slot_of(rows[index]);
    at(kSlot) = slot;
    at(kPosition) = pass_->positions[rows[index]];
    for (std::size_t type = 0; type < types_.size(); ++type) {
      at(oldest_line(type)) = ranks_[ancestry_->oldest_seen(slot, types_[type].window)];
      at(newest_line(type)) = ranks_[sight_end(slot, types_[type].window, groups_) - 1];
    }
    for (std::int64_t tap = taps_ - 1; tap >= 0; --tap, slot = ancestry_->parent(slot))
      at(first_tap + tap) = slot;
  }
  return table;
}

std::vector<std::vector<Block>> PassTables::blocks(const Indices& rows, std::int64_t most_rows) const {
  std::vector<std::vector<Block>> by_type;
  for (const LayerType& type : types_) {
    std::vector<Block>& blocks = by_type.emplace_back();
    const auto starts_the_text = [&](std::int64_t index) {
      const std::int64_t slot = ancestry_->slot_of(rows[index]);
      return slot == index && ancestry_->on_trunk(slot) && slot < type.window &&
             sight_end(slot, type.window, groups_) == slot + 1;
    };
    std::int64_t first = 0;
    while (first < std::ssize(rows) && starts_the_text(first)) ++first;
    if (first > 0) blocks.push_back({.count = first, .keys = first, .sight = Block::Sight::kCausal});

    const std::int64_t piece = even_piece(std::ssize(rows) - first, most_rows);
    while (first < std::ssize(rows)) {
      std::int64_t count = std::min(piece, std::ssize(rows) - first);
      if (count > 1 && count % kQueryTile == 1) --count;
      blocks.push_back(block_of(rows, first, count, type.window));
      first += count;
    }
  }
  return by_type;
}

// Keys before the window are left out, not just masked: a forked cache does not hold them.
Block PassTables::block_of(const Indices& rows, std::int64_t first, std::int64_t count,
                           std::int64_t window) const {
  const std::int64_t last_slot = ancestry_->slot_of(rows[first + count - 1]);
  Block block{.first = first, .count = count, .first_key = last_slot};
  for (const std::int64_t row : std::span(rows).subspan(first, count)) {
    block.first_key = std::min(block.first_key, ancestry_->oldest_seen(ancestry_->slot_of(row), window));
  }
  block.keys = sight_end(last_slot, window, groups_) - block.first_key;
  if (count == 1 && ancestry_->on_trunk(last_slot)) block.sight = Block::Sight::kAll;
  return block;
}

}  // namespace assay::libtorch
