#include "runners/libtorch/models/cpu_rows.h"

#include <cmath>

#include "runners/libtorch/kernels/cpu/tasks.h"

namespace assay::libtorch {

void CpuRows::plan(std::span<const std::int64_t> rows, std::span<const std::int64_t> positions,
                   const Ancestry& ancestry, std::span<const Group> groups,
                   std::span<const CpuLayerType> types) {
  rows_.assign(rows.begin(), rows.end());
  ancestry_ = &ancestry;
  by_type_.resize(types.size());
  for (std::size_t type = 0; type < types.size(); ++type) {
    plan_sights(by_type_[type], types[type].window, groups);
    const std::vector<float>& frequencies = types[type].frequencies;
    by_type_[type].waves.resize(rows.size() * 2 * frequencies.size());
    cpu::for_each_row(count(), [&](std::int64_t index) {
      float* const waves = by_type_[type].waves.data() + (index * 2 * std::ssize(frequencies));
      for (std::size_t i = 0; i < frequencies.size(); ++i) {
        const float angle = static_cast<float>(positions[rows[index]]) * frequencies[i];
        waves[i] = types[type].amplitude * std::cos(angle);
        waves[frequencies.size() + i] = types[type].amplitude * std::sin(angle);
      }
    });
  }
}

void CpuRows::plan_sights(ForType& planned, std::int64_t window, std::span<const Group> groups) const {
  // Counted first, since the sights point into the list and it must not move.
  std::size_t off_trunk = 0;
  for (std::int64_t index = 0; index < count(); ++index) {
    for (std::int64_t seen = slot(index); !ancestry_->on_trunk(seen); seen = ancestry_->parent(seen))
      ++off_trunk;
  }
  planned.branches.resize(off_trunk);
  planned.sights.clear();

  auto next = planned.branches.end();
  for (std::int64_t index = 0; index < count(); ++index) {
    const auto end = next;
    const std::int64_t oldest = ancestry_->oldest_seen(slot(index), window);
    std::int64_t seen = slot(index);
    for (; seen >= oldest && !ancestry_->on_trunk(seen); seen = ancestry_->parent(seen)) *--next = seen;
    cpu::Sight sight{.first = oldest, .end = seen + 1, .branch = {next, end}};
    if (next == end) sight.end = sight_end(seen, window, groups);
    planned.sights.push_back(sight);
  }
}

}  // namespace assay::libtorch
