// Some rows of a pass, and what the CPU layers must know of each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runners/libtorch/kernels/cpu/attention.h"
#include "runners/libtorch/models/pass.h"

namespace assay::libtorch {

struct CpuLayerType {
  std::int64_t window = 0;
  std::vector<float> frequencies;
  float amplitude = 1;
};

// Planning again reuses its memory.
class CpuRows {
 public:
  // `rows` ascend, and index `positions`. `ancestry` must last while this plan is used.
  void plan(std::span<const std::int64_t> rows, std::span<const std::int64_t> positions,
            const Ancestry& ancestry, std::span<const Group> groups, std::span<const CpuLayerType> types);

  std::int64_t count() const { return std::ssize(rows_); }
  std::int64_t row(std::int64_t index) const { return rows_[index]; }
  std::int64_t slot(std::int64_t index) const { return ancestry_->slot_of(rows_[index]); }
  const Ancestry& ancestry() const { return *ancestry_; }

  std::span<const cpu::Sight> sights(std::size_t type) const { return by_type_[type].sights; }

  // As cpu::rotate takes them.
  std::span<const float> waves(std::size_t type, std::int64_t index) const {
    const std::size_t width = by_type_[type].waves.size() / rows_.size();
    return std::span(by_type_[type].waves).subspan(index * width, width);
  }

 private:
  struct ForType {
    std::vector<cpu::Sight> sights;
    Indices branches;  // of all the sights, end to end
    std::vector<float> waves;
  };

  void plan_sights(ForType& planned, std::int64_t window, std::span<const Group> groups) const;

  Indices rows_;
  const Ancestry* ancestry_ = nullptr;
  std::vector<ForType> by_type_;
};

}  // namespace assay::libtorch
