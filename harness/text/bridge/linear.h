// The C interface of LIBLINEAR, under the rules of bridge.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/text/bridge/bridge.h"

extern "C" {

struct AssayFeature {
  std::uint32_t index;  // from 0, ascending
  float value;
};

struct AssayInstance {
  std::int32_t label;
  const AssayFeature* features;
  std::size_t size;
};

struct AssayInstances {
  const AssayInstance* data;
  std::size_t size;
};

// A support vector machine for each label against the rest, with the squared hinge loss. `labels` gets their
// 32-bit numbers. `weights` gets a float for each of them: first the biases, then for each feature up to the
// last that an instance has. It shuffles by rand(), so it is for one thread at a time.
bool assay_linear_train(AssayInstances instances, double cost, AssaySink labels, AssaySink weights,
                        AssaySink error);
}
