#include "runners/libtorch/models/pass.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace assay::libtorch {

Pass Pass::run_of(std::int64_t start, std::int64_t rows) {
  Pass pass{.positions = Indices(rows)};
  std::iota(pass.positions.begin(), pass.positions.end(), start);
  return pass;
}

Ancestry::Ancestry(const Indices& positions)
    : first_slot_(positions.at(0)), end_slot_(first_slot_), trunk_end_(first_slot_) {
  std::int64_t previous_position = first_slot_ - 1;
  for (const std::int64_t position : positions) {
    const std::int64_t slot = end_slot_;
    if (position > previous_position + 1 || (position <= 0 && slot != 0)) {
      throw std::logic_error("the rows of a pass are not one tree in depth-first order");
    }
    std::int64_t before = slot - 1;
    for (std::int64_t up = previous_position; up >= position; --up) before = parent(before);
    parents_.push_back(before);
    ++end_slot_;
    if (position == slot) trunk_end_ = slot + 1;
    previous_position = position;
  }
}

Ancestry::Ancestry(const Growth& growth, std::int64_t rows)
    : first_slot_(growth.trunk_length + std::ssize(growth.parents) - rows),
      end_slot_(first_slot_ + rows),
      trunk_end_(growth.trunk_length),
      parents_(growth.parents) {}

std::int64_t Ancestry::parent(std::int64_t slot) const {
  return on_trunk(slot) ? std::max(slot - 1, kNone) : parents_[slot - end_slot_ + std::ssize(parents_)];
}

std::int64_t Ancestry::oldest_seen(std::int64_t slot, std::int64_t window) const {
  for (; window > 1 && !on_trunk(slot); --window) slot = parent(slot);
  return std::max<std::int64_t>(0, slot + 1 - window);
}

Indices Ancestry::last_branch() const {
  Indices slots;
  for (std::int64_t slot = end_slot_ - 1; !on_trunk(slot); slot = parent(slot)) {
    slots.push_back(slot);
  }
  std::ranges::reverse(slots);
  return slots;
}

std::int64_t Ancestry::trunk_length() const {
  std::int64_t slot = end_slot_ - 1;
  while (!on_trunk(slot)) slot = parent(slot);
  return slot + 1;
}

std::int64_t sight_end(std::int64_t slot, std::int64_t window, std::span<const Group> groups) {
  return window == Ancestry::kNoWindow ? slot + 1 : uncut_end(slot + 1, groups);
}

std::int64_t uncut_end(std::int64_t end, std::span<const Group> groups) {
  for (const Group& group : groups) {
    if (group.first < end && end < group.end) return group.end;
  }
  return end;
}

std::int64_t even_piece(std::int64_t count, std::int64_t most) {
  const std::int64_t pieces = std::max<std::int64_t>(1, (count + most - 1) / most);
  return (count + pieces - 1) / pieces;
}

}  // namespace assay::libtorch
