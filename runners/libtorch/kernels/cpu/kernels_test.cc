// Each kernel against plain loops in double, under every instruction set that this processor has.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "harness/base/random.h"
#include "runners/libtorch/kernels/cpu/attention.h"
#include "runners/libtorch/kernels/cpu/packed_matrix.h"
#include "runners/libtorch/kernels/cpu/rows.h"
#include "runners/libtorch/kernels/cpu/targets.h"
// After the project's choice of targets.
#include <hwy/targets.h>

namespace assay::libtorch::cpu {
namespace {

using testing::FloatNear;
using testing::Pointwise;
using Floats = std::vector<float>;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// From -1 to 1, in steps of 2^-bits. bfloat16 holds 7 bits exactly.
Floats draws(std::int64_t count, std::uint64_t seed, int bits = 20) {
  Random random(seed);
  Floats values(count);
  for (float& value : values) value = std::ldexp(static_cast<float>(random.below(2U << bits)), -bits) - 1;
  return values;
}

double dot(const float* a, const float* b, std::int64_t count) {
  double sum = 0;
  for (std::int64_t i = 0; i < count; ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

double gate_of(double x, Gate gate) {
  if (gate == Gate::kSilu) return x / (1 + std::exp(-x));
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x))));
}

class Kernels : public testing::TestWithParam<std::int64_t> {
 protected:
  Kernels() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~Kernels() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(Kernels, TheChosenInstructionSetRuns) { EXPECT_EQ(instruction_set(), hwy::TargetName(GetParam())); }

TEST_P(Kernels, ProductsOfSizesThatFillNoTile) {
  constexpr std::int64_t kInputs = 13;
  for (const int bits : {7, 20}) {
    for (const Gate gate : {Gate::kNone, Gate::kSilu, Gate::kGeluTanh}) {
      for (const std::int64_t outputs : {2, 34, 1130}) {
        const Floats weights = draws(outputs * kInputs, 1, bits);
        const Floats bias = draws(outputs, 2);
        const PackedMatrix matrix(weights, kInputs, bias, gate);
        ASSERT_EQ(matrix.storage(), bits == 7 ? Storage::kBfloat16 : Storage::kFloat32);
        for (const std::int64_t rows : {1, 2, 3, 4, 5, 11, 12, 203}) {
          const Floats input = draws(rows * kInputs, 3);
          const std::int64_t results = matrix.results();
          const auto sum = [&](std::int64_t row, std::int64_t output) {
            return dot(&input[row * kInputs], &weights[output * kInputs], kInputs) + bias[output];
          };
          Floats found((rows * results) + 1, 5);
          Floats expected = found;
          for (std::int64_t i = 0; i < rows * results; ++i) {
            const double first = sum(i / results, i % results);
            expected[i] += static_cast<float>(
                gate == Gate::kNone ? first
                                    : gate_of(first, gate) * sum(i / results, results + (i % results)));
          }
          matrix.multiply(input.data(), rows, found.data(), Write::kAdd);
          ASSERT_THAT(found, Pointwise(FloatNear(2e-5F), expected)) << rows << " by " << outputs;
        }
      }
    }
  }
}

constexpr std::array kPrecisions = {Precision::kFloat32, Precision::kBfloat16, Precision::kFloat16,
                                    Precision::kInt8};

Floats weights_of(const PackedMatrix& matrix, std::int64_t inputs) {
  Floats rows(matrix.results() * inputs);
  for (std::int64_t output = 0; output < matrix.results(); ++output)
    matrix.copy_row(output, &rows[output * inputs]);
  return rows;
}

TEST_P(Kernels, ARowHasTheSameBitsAloneAndAmongOthers) {
  for (const Precision precision : kPrecisions) {
    const PackedMatrix matrix(draws(1100 * 64, 1, 7), 64, {}, Gate::kNone, precision);
    const Floats input = draws(20 * 64, 2);
    Floats alone(20 * 1100);
    for (std::size_t row = 0; row < 20; ++row) matrix.multiply(&input[row * 64], 1, &alone[row * 1100]);
    for (std::int64_t rows = 2; rows <= 20; ++rows) {
      Floats together(rows * 1100);
      matrix.multiply(input.data(), rows, together.data());
      ASSERT_TRUE(std::equal(together.begin(), together.end(), alone.begin())) << rows << " rows";
    }
  }
}

TEST_P(Kernels, WeightsAreKeptInTheNarrowestTypeThatChangesNone) {
  Floats weights = draws(40 * 5, 1, 7);
  for (const auto& [bits, storage] :
       {std::pair{7, Storage::kBfloat16}, {8, Storage::kFloat16}, {11, Storage::kFloat32}}) {
    weights.back() = 1 + std::ldexp(1.0F, -bits);
    const PackedMatrix matrix(weights, 5);
    EXPECT_EQ(matrix.storage(), storage);
    EXPECT_EQ(weights_of(matrix, 5), weights);
  }
}

// To the nearest number with so many significant bits, and to even on a tie.
float rounded(float value, int bits) {
  int exponent = 0;
  const float fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, bits)), exponent - bits);
}

TEST_P(Kernels, SixteenBitProductsRoundTheirInputsAndNothingElse) {
  for (const auto& [precision, bits] : {std::pair{Precision::kBfloat16, 8}, {Precision::kFloat16, 11}}) {
    for (const std::int64_t inputs : {1, 13, 64, 71}) {
      const Floats weights = draws(70 * inputs, 1, bits - 1);
      const Floats input = draws(15 * inputs, 2);
      Floats narrow = input;
      for (float& value : narrow) value = rounded(value, bits);
      Floats expected(15 * 70);
      for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
        expected[i] = static_cast<float>(dot(&narrow[i / 70 * inputs], &weights[i % 70 * inputs], inputs));
      }
      Floats found(expected.size());
      PackedMatrix(weights, inputs, {}, Gate::kNone, precision).multiply(input.data(), 15, found.data());
      ASSERT_THAT(found, Pointwise(FloatNear(2e-5F), expected)) << bits << " bits, " << inputs << " inputs";
    }
  }
}

TEST_P(Kernels, Int8MovesAWeightByHalfAStepOfItsOwnBlock) {
  Floats weights = draws(3 * 70, 1);
  std::fill_n(weights.begin(), kInt8Block, 0.0F);
  for (std::int64_t i = kInt8Block; i < 2 * kInt8Block; ++i) weights[i] *= 1000;
  const Floats found = weights_of(PackedMatrix(weights, 70, {}, Gate::kNone, Precision::kInt8), 70);
  for (std::int64_t i = 0; i < std::ssize(weights); ++i) {
    const double largest = i < kInt8Block ? 0 : i < 2 * kInt8Block ? 1000 : 1;
    EXPECT_NEAR(found[i], weights[i], largest / 127 / 2 * (1 + (1.0 / 128))) << i;
  }
}

TEST_P(Kernels, Int8ProductsAreThoseOfTheRoundedWeights) {
  for (const std::int64_t inputs : {1, 13, 64, 71}) {
    const PackedMatrix matrix(draws(1130 * inputs, 1), inputs, {}, Gate::kNone, Precision::kInt8);
    const Floats weights = weights_of(matrix, inputs);
    for (const std::int64_t rows : {1, 2, 3, 5, 12, 203}) {
      const Floats input = draws(rows * inputs, 2);
      Floats expected(rows * 1130);
      for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
        expected[i] = static_cast<float>(dot(&input[i / 1130 * inputs], &weights[i % 1130 * inputs], inputs));
      }
      Floats found(expected.size());
      matrix.multiply(input.data(), rows, found.data());
      // Each input may move by half of one of its 32,767 steps.
      ASSERT_THAT(found, Pointwise(FloatNear(static_cast<float>(inputs) * 1.6e-5F), expected))
          << rows << " by " << inputs;
    }
  }
}

TEST_P(Kernels, EveryPrecisionKeepsZeroesAndANan) {
  for (const Precision precision : kPrecisions) {
    Floats found(3);
    PackedMatrix(Floats{1, 2}, 2, {}, Gate::kNone, precision)
        .multiply(Floats{0, 0, kNan, 1, 1, -kNan}.data(), 3, found.data());
    EXPECT_THAT(found, testing::ElementsAre(0, testing::IsNan(), testing::IsNan()));
    PackedMatrix(Floats{1, kNan}, 2, {}, Gate::kNone, precision)
        .multiply(Floats{1, 1}.data(), 1, found.data());
    EXPECT_THAT(found[0], testing::IsNan());
  }
}

TEST_P(Kernels, GatesSurviveHugeInputsAndKeepANan) {
  for (const Gate gate : {Gate::kSilu, Gate::kGeluTanh}) {
    const Floats input = {-1e4F, 1e4F, kNan};
    Floats found(3);
    PackedMatrix(Floats{1, 1}, 1, {}, gate).multiply(input.data(), 3, found.data());
    EXPECT_THAT(found, testing::ElementsAre(FloatNear(0, 1e-20F), 1e8F, testing::IsNan()));
  }
}

Floats attend_plainly(const AttentionCall& call) {
  Floats result;
  for (std::int64_t row = 0; row < call.sequences * std::ssize(call.sights); ++row) {
    const Sight& sight = call.sights[row % call.sights.size()];
    std::vector<std::int64_t> seen(sight.branch.begin(), sight.branch.end());
    for (std::int64_t slot = sight.first; slot < sight.end; ++slot) seen.push_back(slot);
    for (std::int64_t head = 0; head < call.query_heads; ++head) {
      const std::int64_t stored =
          (row / std::ssize(call.sights) * 2 * call.key_heads) + (head * call.key_heads / call.query_heads);
      std::vector<double> mixed(call.width);
      double total = 0;
      for (const std::int64_t slot : seen) {
        const float* key = call.store + (((stored * call.slots) + slot) * call.width);
        const float* value = key + (call.key_heads * call.slots * call.width);
        const double weight =
            std::exp(call.scale *
                     dot(call.queries + (row * call.query_stride) + (head * call.width), key, call.width));
        total += weight;
        for (std::int64_t i = 0; i < call.width; ++i) mixed[i] += weight * value[i];
      }
      for (const double value : mixed) result.push_back(static_cast<float>(value / total));
    }
  }
  return result;
}

TEST_P(Kernels, AttentionSeesRunsWindowsAndBranches) {
  const std::vector<std::int64_t> ancestors = {211, 214, 215, 229};
  const std::span branch(ancestors);
  std::vector<Sight> many = {{0, 210, branch.first(1)}, {3, 210, branch}, {214, 210, branch.last(3)}};
  for (std::int64_t end = 1; end < 210; end += 23)
    many.push_back({std::max<std::int64_t>(0, end - 120), end});

  for (const std::int64_t width : {6, 32, 160}) {
    for (const std::vector<Sight>& sights : {many, {many[1]}, {many.back()}, {{0, 1}}}) {
      const Floats queries = draws(2 * std::ssize(sights) * 7 * width, 1);
      const Floats store = draws(2 * 4 * 230 * width, 2);
      Floats found(2 * sights.size() * 6 * width);
      AttentionCall call{
          2, 6, 2, width, 230, 1.5F, false, sights, queries.data(), 7 * width, store.data(), found.data()};
      const Floats expected = attend_plainly(call);
      for (const bool is_eager : {false, true}) {
        call.is_eager = is_eager;
        std::ranges::fill(found, kNan);
        attend(call);
        ASSERT_THAT(found, Pointwise(FloatNear(2e-5F), expected)) << sights.size() << " rows of " << width;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Kernels, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& each) { return std::string(hwy::TargetName(each.param)); });

TEST(BestLogit, TakesTheFirstOnATieHeedsTheMaskAndKeepsANan) {
  Floats logits(40);
  logits[3] = logits[35] = 2;
  logits[39] = 1;
  EXPECT_EQ(best_logit(logits).token, 3);
  EXPECT_EQ(best_logit(logits, std::vector<std::uint32_t>{1, 1U << 7U}).token, 39);
  EXPECT_EQ(best_logit(logits, std::vector<std::uint32_t>{2}).token, 1);
  logits[1] = kNan;
  EXPECT_TRUE(std::isnan(best_logit(logits).logit));
}

}  // namespace
}  // namespace assay::libtorch::cpu
