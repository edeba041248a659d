#pragma once

#include <gtest/gtest.h>

#include <string>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/fixtures_test.h"

namespace assay::libtorch {

// For tests that call a decoder directly, once for each fixture's name.
class EachModel : public testing::TestWithParam<std::string> {
 protected:
  const c10::InferenceMode no_gradients_;
  const Fixture fixture_{GetParam()};
  const ExpectedCase& expected_ = fixture_.with_prompt_of(23);
};

}  // namespace assay::libtorch
