#include "runners/libtorch/kernels/cpu/attention.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "runners/libtorch/kernels/cpu/scratch.h"
#include "runners/libtorch/kernels/cpu/targets.h"
#include "runners/libtorch/kernels/cpu/tasks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runners/libtorch/kernels/cpu/attention.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "runners/libtorch/kernels/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace assay::libtorch::cpu::HWY_NAMESPACE {
namespace {

// Their scores stay in the first-level cache.
constexpr std::int64_t kKeysAtOnce = 192;

constexpr float kHidden = -std::numeric_limits<float>::infinity();
constexpr float kLowest = std::numeric_limits<float>::lowest();

// One key head of one sequence. Its queries are numbered by row, and within a row by query head.
struct Head {
  Head(const AttentionCall& of, std::int64_t index)
      : call(&of),
        group(of.query_heads / of.key_heads),
        first_row(index / of.key_heads * std::ssize(of.sights)),
        first_head(index % of.key_heads * group),
        keys(of.store + (((index / of.key_heads * of.key_heads) + index) * of.slots * of.width)),
        values(keys + (of.key_heads * of.slots * of.width)) {}

  const Sight& sight(std::int64_t query) const { return call->sights[query / group]; }
  const float* input(std::int64_t query) const { return call->queries + offset(query, call->query_stride); }
  float* output(std::int64_t query) const {
    return call->output + offset(query, call->query_heads * call->width);
  }
  std::int64_t offset(std::int64_t query, std::int64_t stride) const {
    return ((first_row + (query / group)) * stride) + ((first_head + (query % group)) * call->width);
  }

  const AttentionCall* call;
  std::int64_t group;
  std::int64_t first_row;
  std::int64_t first_head;
  const float* keys;
  const float* values;
};

// Up to a panel of queries, one in each lane. So softmax needs no sum across lanes, and keys and values are
// the scalars of the two products, which need no packing. Scores are in powers of two.
class QueryPanel {
 public:
  QueryPanel(const Head& head, std::int64_t first, std::int64_t count)
      : head_(head), first_(first), count_(count), width_(head.call->width) {
    thread_local Scratch memory;
    queries_ = memory.floats(2 * width_ * kPanel);
    mixed_ = queries_ + (width_ * kPanel);
    std::fill_n(queries_, 2 * width_ * kPanel, 0.0F);
    const float scale = head.call->scale * std::numbers::log2e_v<float>;
    for (std::int64_t lane = 0; lane < count; ++lane) {
      const float* query = head.input(first + lane);
      for (std::int64_t i = 0; i < width_; ++i) queries_[(i * kPanel) + lane] = query[i] * scale;
      sights_[lane] = &head.sight(first + lane);
    }
    std::ranges::fill(largest_, kLowest);
  }

  void read_runs() {
    std::int64_t first = head_.call->slots;
    std::int64_t end = 0;
    for (const Sight* sight : std::span(sights_, count_)) {
      if (sight->first >= sight->end) continue;
      first = std::min(first, sight->first);
      end = std::max(end, sight->end);
    }
    const std::int64_t block = head_.call->is_eager ? end - first : kKeysAtOnce;
    for (; first < end; first += block) {
      const std::int64_t keys = std::min(block, end - first);
      float* const scores = score(head_.keys + (first * width_), keys);
      for (std::int64_t lane = 0; lane < count_; ++lane) {
        const std::int64_t seen = std::clamp<std::int64_t>(sights_[lane]->first - first, 0, keys);
        const std::int64_t unseen = std::clamp<std::int64_t>(sights_[lane]->end - first, seen, keys);
        for (std::int64_t key = 0; key < seen; ++key) scores[(key * kPanel) + lane] = kHidden;
        for (std::int64_t key = unseen; key < keys; ++key) scores[(key * kPanel) + lane] = kHidden;
      }
      mix(scores, head_.values + (first * width_), keys);
    }
  }

  // Gathers the few ancestors that these queries have, however many rows of the tree lie between them.
  void read_branches() {
    thread_local std::vector<std::int64_t> slots;
    slots.clear();
    for (const Sight* sight : std::span(sights_, count_)) {
      slots.insert(slots.end(), sight->branch.begin(), sight->branch.end());
    }
    if (slots.empty()) return;
    std::ranges::sort(slots);
    slots.erase(std::ranges::unique(slots).begin(), slots.end());

    const std::int64_t keys = std::ssize(slots);
    thread_local Scratch memory;
    float* const gathered = memory.floats(2 * keys * width_);
    for (std::int64_t key = 0; key < keys; ++key) {
      std::copy_n(head_.keys + (slots[key] * width_), width_, gathered + (key * width_));
      std::copy_n(head_.values + (slots[key] * width_), width_, gathered + ((keys + key) * width_));
    }
    float* const scores = score(gathered, keys);
    for (std::int64_t lane = 0; lane < count_; ++lane) {
      auto next = sights_[lane]->branch.begin();
      for (std::int64_t key = 0; key < keys; ++key) {
        if (next != sights_[lane]->branch.end() && *next == slots[key]) {
          ++next;
        } else {
          scores[(key * kPanel) + lane] = kHidden;
        }
      }
    }
    mix(scores, gathered + (keys * width_), keys);
  }

  void write() const {
    for (std::int64_t lane = 0; lane < count_; ++lane) {
      float* const output = head_.output(first_ + lane);
      const float share = 1 / totals_[lane];
      for (std::int64_t i = 0; i < width_; ++i) output[i] = mixed_[(i * kPanel) + lane] * share;
    }
  }

 private:
  float* score(const float* keys, std::int64_t count) const {
    thread_local Scratch memory;
    float* const scores = memory.floats((count + 1) * kPanel);
    multiply_rows({keys, width_, 1}, count, Panels<float>{queries_, kPanel}, width_, scores, false);
    return scores;
  }

  // Softmax a block at a time: what came before is scaled down whenever a larger score turns up.
  void mix(float* scores, const float* values, std::int64_t count) {
    // Two keys at a time, so an odd one gets a hidden partner.
    constexpr int kVectors = 4;
    float* const end = scores + (count * kPanel);
    std::fill_n(end, kPanel, kHidden);
    Vector before[2];
    load_pair(largest_, before[0], before[1]);
    Vector largest[kVectors] = {before[0], before[1], before[0], before[1]};
    for (const float* at = scores; at < end; at += kVectors * kLanes) {
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i)
        largest[i] = hn::Max(largest[i], hn::Load(kFloats, at + (i * kLanes)));
    }
    Vector totals[2];
    for (int half = 0; half < 2; ++half) {
      largest[half] = hn::Max(largest[half], largest[half + 2]);
      hn::Store(largest[half], kFloats, largest_ + (half * kLanes));
      const Vector kept = power_of_two(hn::Sub(before[half], largest[half]));
      totals[half] = hn::Mul(hn::Load(kFloats, totals_ + (half * kLanes)), kept);
      for (float* at = mixed_ + (half * kLanes); at < mixed_ + (width_ * kPanel); at += kPanel) {
        hn::Store(hn::Mul(hn::Load(kFloats, at), kept), kFloats, at);
      }
    }
    for (float* at = scores; at < end; at += kVectors * kLanes) {
      Vector weights[kVectors];
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i)
        weights[i] = hn::Sub(hn::Load(kFloats, at + (i * kLanes)), largest[i % 2]);
      raise_two_to(weights);
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i) {
        hn::Store(weights[i], kFloats, at + (i * kLanes));
        totals[i % 2] = hn::Add(totals[i % 2], weights[i]);
      }
    }
    for (int half = 0; half < 2; ++half) hn::Store(totals[half], kFloats, totals_ + (half * kLanes));
    multiply_rows({values, 1, width_}, width_, Panels<float>{scores, kPanel}, count, mixed_, true);
  }

  HWY_ALIGN float largest_[kPanel];
  HWY_ALIGN float totals_[kPanel] = {};
  const Sight* sights_[kPanel] = {};
  Head head_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t width_;
  float* queries_;  // [width, kPanel]
  float* mixed_;    // the same
};

// A decode step has too few queries to fill a panel, so here the lanes go along the head's width.
void attend_alone(const Head& head, std::int64_t query) {
  const std::int64_t width = head.call->width;
  const Sight& sight = head.sight(query);
  const std::int64_t keys = sight.end - sight.first;
  thread_local Scratch memory;
  float* const scores = memory.floats(head.call->slots + kLanes);

  const float* const input = head.input(query);
  float largest = kLowest;
  for (std::int64_t key = 0; key < keys; ++key) {
    const float* const row = head.keys + ((sight.first + key) * width);
    Vector left = hn::Zero(kFloats);
    Vector right = left;
    for (std::int64_t i = 0; i < width; i += kPanel) {
      left = hn::MulAdd(hn::LoadU(kFloats, input + i), hn::LoadU(kFloats, row + i), left);
      right = hn::MulAdd(hn::LoadU(kFloats, input + i + kLanes), hn::LoadU(kFloats, row + i + kLanes), right);
    }
    scores[key] =
        hn::ReduceSum(kFloats, hn::Add(left, right)) * head.call->scale * std::numbers::log2e_v<float>;
    largest = std::max(largest, scores[key]);
  }
  std::fill_n(scores + keys, kLanes, kHidden);
  Vector total = hn::Zero(kFloats);
  for (float* at = scores; at < scores + keys; at += kLanes) {
    const Vector weights = power_of_two(hn::Sub(hn::Load(kFloats, at), hn::Set(kFloats, largest)));
    hn::Store(weights, kFloats, at);
    total = hn::Add(total, weights);
  }

  float* const output = head.output(query);
  const auto values = [&](std::int64_t i) {
    return Panels<float>{head.values + (sight.first * width) + i, width, kPanel};
  };
  std::int64_t i = 0;
  for (; i + (4 * kPanel) <= width; i += 4 * kPanel)
    multiply_tile<1, 4>({scores, 0, 1}, values(i), keys, output + i, false);
  for (; i < width; i += kPanel) multiply_tile<1, 1>({scores, 0, 1}, values(i), keys, output + i, false);
  const float share = 1 / hn::ReduceSum(kFloats, total);
  for (i = 0; i < width; ++i) output[i] *= share;
}

void attend_panel(const Head& head, std::int64_t first, std::int64_t count) {
  QueryPanel panel(head, first, count);
  panel.read_runs();
  panel.read_branches();
  panel.write();
}

void attend(const AttentionCall& call) {
  const std::int64_t heads = call.sequences * call.key_heads;
  const std::int64_t queries = std::ssize(call.sights) * call.query_heads / call.key_heads;
  if (call.sights.size() == 1 && call.sights[0].branch.empty() && call.width % kPanel == 0) {
    run_tasks(heads * queries,
              [&](std::int64_t task) { attend_alone({call, task / queries}, task % queries); });
    return;
  }
  const std::int64_t panels = pieces_of(queries, kPanel);
  run_tasks(heads * panels, [&](std::int64_t task) {
    const std::int64_t first = task % panels * kPanel;
    attend_panel({call, task / panels}, first, std::min(kPanel, queries - first));
  });
}

}  // namespace
}  // namespace assay::libtorch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace assay::libtorch::cpu {

HWY_EXPORT(attend);

void attend(const AttentionCall& call) { HWY_DYNAMIC_DISPATCH(attend)(call); }

}  // namespace assay::libtorch::cpu
#endif
