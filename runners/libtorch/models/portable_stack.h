// A model in plain ATen operators, for every device and type. It is the test oracle of the other stacks.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runners/libtorch/models/layer_types.h"
#include "runners/libtorch/models/layers.h"
#include "runners/libtorch/models/pass_tables.h"
#include "runners/libtorch/models/stack.h"

namespace assay::libtorch {

class PortableStack : public Stack {
 public:
  PortableStack(const Architecture& model, Weights& weights, const DecoderOptions& options);

  at::Tensor look_up(const Indices& rows) const override;
  at::Tensor forward(at::Tensor states, const Trip& trip) const override;
  at::Tensor logits(const at::Tensor& states) const override;
  std::map<std::string, std::string> details() const override;

 protected:
  // For some rows of a pass, by layer type.
  struct Plan {
    at::Tensor slots;
    std::vector<Queries> queries;
    std::vector<Rotation> rotations;
  };

  PassTables tables_of(const Trip& trip) const {
    return {trip.pass, trip.ancestry, trip.groups, types_, model_.convolution_taps};
  }
  std::size_t type_count() const { return types_.size(); }

  // From tables that are on the device. `blocks` are by layer type.
  Plan plan(const at::Tensor& row_table, const at::Tensor& key_table,
            const std::vector<std::vector<Block>>& blocks) const;

  // Takes every row of `states` through the layers from `first` up to `end`, in place.
  void apply(const at::Tensor& states, const Plan& plan, const Cache& cache, std::size_t first,
             std::size_t end, const Observer& observe = {}) const;

 private:
  Architecture model_;
  DecoderOptions options_;
  at::Tensor embedding_;
  std::vector<Layer> layers_;
  at::Tensor final_norm_;
  Linear head_;
  std::vector<LayerType> types_;
  std::vector<at::Tensor> frequencies_;  // by type
  at::Tensor embedding_scale_;           // undefined for 1
};

}  // namespace assay::libtorch
