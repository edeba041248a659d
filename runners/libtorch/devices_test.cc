#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/library.h>

#include <set>
#include <string>
#include <variant>

#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/loaded_test.h"
#include "tests/support/throws.h"

namespace assay::libtorch {
namespace {

TEST(Devices, AbsentOneIsAnErrorAndNeverAFallBack) {
  const Fixture fixture("llama");
  const auto hello = std::get<HelloReply>(Runner().answer(HelloRequest{}));
  EXPECT_THAT(hello.methods, testing::ElementsAre("baseline", "constrained", "forked", "grammar", "search"));
  ASSERT_GE(hello.devices.size(), 3U);
  EXPECT_TRUE(hello.devices.front().usable);
  for (const DeviceStatus& device : hello.devices) {
    if (device.usable) {
      EXPECT_EQ(Loaded(fixture, {.device = device.name}).reply.execution.device, device.name);
    } else {
      EXPECT_THAT([&] { Loaded(fixture, {.device = device.name}); },
                  throws<EnvironmentError>(device.name, device.detail));
    }
  }
  EXPECT_THAT([&] { Loaded(fixture, {.device = "cuda:100"}); }, throws<EnvironmentError>("cuda:100"));
}

TEST(Devices, NoGpuButTheChosenOneIsTried) {
  for (const std::string& chosen : usable_devices()) {
    const auto hello = std::get<HelloReply>(Runner().answer(HelloRequest{.device = chosen}));
    std::set<std::string> tried;
    for (const DeviceStatus& device : hello.devices) {
      if (device.usable) tried.insert(device.name);
    }
    EXPECT_EQ(tried, (std::set<std::string>{"cpu", chosen}));
  }
}

at::Tensor failing_silu(const at::Tensor& /*input*/) { TORCH_CHECK(false, "an illegal memory access"); }
at::Tensor failing_product(const at::Tensor& left, const at::Tensor& /*right*/) { return failing_silu(left); }

TEST(Devices, AFaultThatSticksAsksForANewProcess) {
  const Fixture fixture("llama");
  Loaded model(fixture, {.kernels = "reference"});
  const auto failure = [&] {
    try {
      model.generate({{1}});
    } catch (const EnvironmentError& error) {
      return parse_json(encode_failure(error), "the reply").at("error");
    }
    return Json();
  };
  torch::Library broken(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
  broken.impl("silu", &failing_silu);
  EXPECT_THAT(failure().value("message", ""), testing::HasSubstr("illegal memory access"));
  EXPECT_FALSE(failure().contains("restart"));
  broken.impl("matmul", &failing_product);
  EXPECT_TRUE(failure().value("restart", false));
}

}  // namespace
}  // namespace assay::libtorch
