#include "runners/libtorch/checks/float32_comparison.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "runners/libtorch/checks/device_checks.h"
#include "runners/libtorch/default_dtype.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/loaded_test.h"
#include "tests/support/scaled_weights.h"

namespace assay::libtorch {
namespace {

bool all_pass(const std::vector<DeviceCheck>& checks) {
  return std::ranges::all_of(checks, &DeviceCheck::passed);
}

TEST(Float32Comparison, FindsOneMatrixScaledBy115ThatTheOtherChecksPass) {
  const c10::InferenceMode no_gradients;
  const Fixture sound("llama");
  for (const char* matrix : {"0.self_attn.o_proj", "1.self_attn.v_proj", "1.mlp.down_proj"}) {
    const Fixture faulty("llama");
    scale_weights(faulty.path(), fmt::format("model.layers.{}.weight", matrix), 1.15F);
    for (const at::ScalarType dtype : {at::kFloat, at::kHalf, at::kBFloat16}) {
      SCOPED_TRACE(testing::Message() << matrix << " in " << dtype);
      const Decoder device = Decoder::load(faulty.path(), {.dtype = dtype, .tuned = true});
      EXPECT_TRUE(all_pass(check_device(device)));
      EXPECT_TRUE(all_pass(compare_with_float32(device, faulty.path())));
      EXPECT_FALSE(compare_with_float32(device, sound.path()).front().passed);
    }
  }
}

TEST(Float32Comparison, FindsAFaultInTheHead) {
  const c10::InferenceMode no_gradients;
  const Fixture faulty("llama");
  scale_weights(faulty.path(), "lm_head.weight", 1.15F);
  const std::vector<DeviceCheck> checks =
      compare_with_float32(Decoder::load(faulty.path(), {.dtype = at::kBFloat16}), Fixture("llama").path());
  EXPECT_TRUE(checks.at(0).passed);
  EXPECT_FALSE(checks.at(1).passed);
}

TEST(Float32Comparison, IsAmongTheChecksOfAllButFloat32OnTheCpu) {
  const Fixture fixture("lfm2");
  const auto is_compared =
      testing::Contains(testing::Field(&DeviceCheck::name, testing::HasSubstr("float32")));
  EXPECT_THAT(Loaded(fixture, {.dtype = "bfloat16"}).check().checks, is_compared);
  EXPECT_THAT(Loaded(fixture).check().checks, testing::Not(is_compared));
}

TEST(Float32Comparison, ItsMemoryIsNoPartOfThePeak) {
  constexpr std::int64_t kBytes = 512 << 20;
  MemoryMeter meter;
  const auto peak = [&] { return meter.peak(at::kCPU).resident_bytes.value_or(0); };
  const auto hold = [](std::int64_t bytes) { at::ones({bytes}, at::kByte); };
  const std::int64_t before = peak();
  meter.leave_out([&] { hold(before + kBytes); });
  EXPECT_THAT(peak(), testing::AllOf(testing::Ge(before), testing::Lt(before + (kBytes / 2))));
  hold(before + (2 * kBytes));
  EXPECT_GT(peak(), before + (2 * kBytes));
}

TEST(DefaultDtype, IsNeverFloat16ForGemma3) {
  const auto on_mps = [](const char* name) {
    return default_dtypes(at::kMPS, read_architecture(Fixture(name).path()));
  };
  EXPECT_THAT(on_mps("gemma3_vision_hub"), testing::ElementsAre(at::kBFloat16));
  EXPECT_THAT(on_mps("llama"), testing::ElementsAre(at::kHalf, at::kBFloat16));
}

TEST(DefaultDtype, IsTheFirstInWhichTheModelIsFinite) {
  const c10::InferenceMode no_gradients;
  const Fixture fixture("llama");
  std::vector<std::string> warnings;
  const auto chosen = [&] {
    return load_finite(fixture.path(), {}, std::vector{at::kHalf, at::kBFloat16}, warnings).options().dtype;
  };
  EXPECT_EQ(chosen(), at::kHalf);
  EXPECT_THAT(warnings, testing::IsEmpty());
  scale_weights(fixture.path(), "model.layers.1.mlp.down_proj.weight", 1e5);
  EXPECT_EQ(chosen(), at::kBFloat16);
  EXPECT_THAT(warnings, testing::ElementsAre("running in bfloat16, because the model overflows float16"));
}

}  // namespace
}  // namespace assay::libtorch
