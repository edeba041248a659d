#include "runners/libtorch/kernels/linear.h"

#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace assay::libtorch {
namespace {

#ifdef __x86_64__
constexpr bool kIsX86 = true;
#else
constexpr bool kIsX86 = false;
#endif

constexpr std::int64_t kTypicalRows = 256;      // oneDNN picks a layout for this many
constexpr std::int64_t kFewestRowsToWiden = 8;  // below this, converting the weights costs more than it saves

// oneDNN's operators have no header, and a build of LibTorch may lack them.
std::optional<c10::OperatorHandle> find_operator(const char* name) {
  return c10::Dispatcher::singleton().findSchema({name, ""});
}

c10::IValue call(const std::optional<c10::OperatorHandle>& handle, std::vector<c10::IValue> arguments) {
  TORCH_CHECK(handle.has_value(), "this build of LibTorch has no oneDNN");
  handle->callBoxed(&arguments);
  return std::move(arguments.front());
}

constexpr const char* kPack = "mkldnn::_reorder_linear_weight";
constexpr const char* kMultiply = "mkldnn::_linear_pointwise";

bool has_native_arithmetic(at::ScalarType dtype) {
  const auto supported = find_operator(dtype == at::kBFloat16 ? "mkldnn::_is_mkldnn_bf16_supported"
                                                              : "mkldnn::_is_mkldnn_fp16_supported");
  return supported && call(supported, {}).toBool();
}

}  // namespace

MatrixKernel tuned_matrix_kernel(at::Device device, at::ScalarType dtype) {
  if (!device.is_cpu() || !kIsX86) return MatrixKernel::kPlain;
  if (dtype != at::kFloat)
    return has_native_arithmetic(dtype) ? MatrixKernel::kPlain : MatrixKernel::kWidened;
  return at::hasMKLDNN() && find_operator(kPack) && find_operator(kMultiply) ? MatrixKernel::kPrepacked
                                                                             : MatrixKernel::kPlain;
}

std::string describe(MatrixKernel kernel, at::Device device) {
  if (kernel == MatrixKernel::kPrepacked) return "oneDNN, prepacked weights";
  std::string plain = "ATen linear on " + c10::DeviceTypeName(device.type(), /*lower_case=*/true);
  if (kernel == MatrixKernel::kPlain) return plain;
  return plain + ", in float32 from " + std::to_string(kFewestRowsToWiden) + " rows";
}

Linear::Linear(const at::Tensor& weight, at::Tensor bias, MatrixKernel kernel)
    : weight_(kernel == MatrixKernel::kPrepacked
                  ? call(find_operator(kPack), {weight, kTypicalRows}).toTensor()
                  : weight),
      bias_(std::move(bias)),
      kernel_(kernel) {}

at::Tensor Linear::operator()(const at::Tensor& input) const {
  if (kernel_ == MatrixKernel::kPrepacked) {
    static const auto multiply = find_operator(kMultiply);
    return call(multiply, {input, weight_, bias_.defined() ? c10::IValue(bias_) : c10::IValue(), "none",
                           c10::List<std::optional<at::Scalar>>(), c10::IValue()})
        .toTensor();
  }
  if (kernel_ == MatrixKernel::kWidened && input.numel() >= kFewestRowsToWiden * input.size(-1)) {
    return at::linear(input.to(at::kFloat), weight_.to(at::kFloat),
                      bias_.defined() ? bias_.to(at::kFloat) : bias_)
        .to(input.scalar_type());
  }
  return at::linear(input, weight_, bias_);
}

}  // namespace assay::libtorch
