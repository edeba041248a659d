#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "runners/libtorch/kernels/cpu/rows.h"
#include "runners/libtorch/kernels/cpu/scratch.h"
#include "runners/libtorch/kernels/cpu/tasks.h"
#include "runners/libtorch/models/cpu_layers.h"
#include "runners/libtorch/models/layer_types.h"
#include "runners/libtorch/models/shared_tensors.h"
#include "runners/libtorch/models/stack.h"

namespace assay::libtorch {
namespace {

class CpuStack final : public Stack {
 public:
  CpuStack(const Architecture& model, Weights& weights, AttentionKernel attention)
      : model_(model), embedding_(pack({load_embedding(model, weights)}, weights)), head_(embedding_) {
    for (const LayerSpec& spec : model.layers) layers_.emplace_back(spec, model, weights, attention);
    final_norm_ = floats_of(load_norm(model.final_norm, model.width, model, weights));
    if (!model.tied_head) {
      head_ =
          pack(weights.joined({{model.head, model.vocabulary_size}}, model.width, /*bias=*/false), weights);
    }
    for (const LayerType& type : layer_types(model)) {
      types_.push_back({type.window, floats_of(rope_frequencies(type.rope, type.heads.width)),
                        static_cast<float>(type.rope.amplitude)});
    }
  }

  at::Tensor look_up(const Indices& rows) const override {
    at::Tensor states = at::empty({std::ssize(rows), model_.width}, at::kFloat);
    auto* const data = states.data_ptr<float>();
    cpu::for_each_row(std::ssize(rows), [&](std::int64_t i) { embed(rows[i], data + (i * model_.width)); });
    return states;
  }

  at::Tensor forward(at::Tensor states, const Trip& trip) const override {
    Indices every_row(trip.pass.positions.size());
    std::iota(every_row.begin(), every_row.end(), 0);
    CpuRows all;
    all.plan(every_row, trip.pass.positions, trip.ancestry, trip.groups, types_);
    const auto apply_to_all = [&](const at::Tensor& some, std::size_t first, std::size_t end) {
      for (std::size_t layer = first; layer < end; ++layer) {
        apply(layer, some.data_ptr<float>(), all, all, trip.cache);
        if (trip.observe) trip.observe(layer + 1, some);
      }
    };
    const std::size_t last = last_writer(model_);
    apply_to_all(states, 0, last);
    // Once the cache is written, only an observer reads the rows that are not outputs.
    if (trip.observe) apply_to_all(states.clone(), last, layers_.size());

    CpuRows outputs;
    outputs.plan(trip.pass.outputs, trip.pass.positions, trip.ancestry, trip.groups, types_);
    for (std::size_t layer = last; layer < layers_.size(); ++layer) {
      apply(layer, states.data_ptr<float>(), layer == last ? all : outputs, outputs, trip.cache);
    }
    if (outputs.count() == 0) return {};
    return states.flatten(0, 1).narrow(0, 0, trip.cache.batch() * outputs.count());
  }

  at::Tensor logits(const at::Tensor& states) const override {
    const at::Tensor normed = states.clone(at::MemoryFormat::Contiguous);
    at::Tensor result = at::empty({states.size(0), model_.vocabulary_size}, at::kFloat);
    apply_head(normed.data_ptr<float>(), states.size(0), result.data_ptr<float>());
    return result;
  }

  std::span<const float> step(std::int64_t row, Cache& cache) const override {
    thread_local cpu::Scratch memory;
    thread_local CpuRows rows;
    const std::array<std::int64_t, 1> position = {cache.length()};
    const Ancestry ancestry = Ancestry::of_one(cache.length());
    cache.admit(ancestry, 1);
    rows.plan(std::array<std::int64_t, 1>{0}, position, ancestry, {}, types_);

    float* const states = memory.floats(model_.width + model_.vocabulary_size);
    embed(row, states);
    for (std::size_t layer = 0; layer < layers_.size(); ++layer) apply(layer, states, rows, rows, cache);
    apply_head(states, 1, states + model_.width);
    return {states + model_.width, static_cast<std::size_t>(model_.vocabulary_size)};
  }

  std::map<std::string, std::string> details() const override {
    std::vector<const cpu::PackedMatrix*> matrices = {&embedding_, &head_};
    for (const CpuLayer& layer : layers_) std::ranges::copy(layer.matrices(), std::back_inserter(matrices));
    std::set<std::string_view> types;
    for (const cpu::PackedMatrix* matrix : matrices) types.insert(cpu::name_of(matrix->storage()));
    const bool in_pairs = head_.storage() == cpu::Storage::kBfloat16Pairs;
    return {
        {"weight_storage", fmt::to_string(fmt::join(types, " and "))},
        {"matrix_kernels", "Highway, " + cpu::instruction_set() + (in_pairs ? ", bfloat16 products" : "")}};
  }

 private:
  void embed(std::int64_t row, float* states) const {
    embedding_.copy_row(row, states);
    cpu::scale(states, static_cast<float>(model_.embedding_scale), model_.width);
  }

  void apply(std::size_t layer, float* states, const CpuRows& rows, const CpuRows& kept,
             const Cache& cache) const {
    const at::Tensor& store = cache.store(store_of(model_, layer));
    layers_[layer](states, {cache.batch(), rows, kept, store.data_ptr<float>(), store.size(2)});
  }

  // Overwrites `states`.
  void apply_head(float* states, std::int64_t rows, float* logits) const {
    cpu::for_each_row(rows, [&](std::int64_t row) {
      float* const state = states + (row * model_.width);
      cpu::rms_norm(state, final_norm_, static_cast<float>(model_.norm_epsilon), model_.width, state);
    });
    head_.multiply(states, rows, logits);
    if (model_.logit_divisor != 1) {
      cpu::for_each_row(rows, [&](std::int64_t row) {
        cpu::scale(logits + (row * model_.vocabulary_size), static_cast<float>(1 / model_.logit_divisor),
                   model_.vocabulary_size);
      });
    }
    if (model_.logit_cap) {
      cpu::soft_cap({logits, static_cast<std::size_t>(rows * model_.vocabulary_size)},
                    static_cast<float>(*model_.logit_cap));
    }
  }

  Architecture model_;
  cpu::PackedMatrix embedding_;
  cpu::PackedMatrix head_;
  std::vector<CpuLayer> layers_;
  std::vector<float> final_norm_;
  std::vector<CpuLayerType> types_;
};

}  // namespace

std::unique_ptr<Stack> load_cpu_stack(const Architecture& model, Weights& weights,
                                      const DecoderOptions& options) {
  return std::make_unique<CpuStack>(model, weights, options.attention);
}

}  // namespace assay::libtorch
