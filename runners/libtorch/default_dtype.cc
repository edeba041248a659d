#include "runners/libtorch/default_dtype.h"

#include <fmt/format.h>

#include "runners/libtorch/checks/probe.h"

namespace assay::libtorch {

std::vector<at::ScalarType> default_dtypes(at::Device device, const Architecture& model) {
  if (device.is_cpu()) return {at::kFloat};
  if (device.is_cuda() || model.overflows_float16) return {at::kBFloat16};
  return {at::kHalf, at::kBFloat16};
}

Decoder load_finite(const std::filesystem::path& folder, DecoderOptions options,
                    std::span<const at::ScalarType> dtypes, std::vector<std::string>& warnings) {
  for (;; dtypes = dtypes.subspan(1)) {
    options.dtype = dtypes.front();
    Decoder decoder = Decoder::load(folder, options);
    if (dtypes.size() == 1) return decoder;
    const TokenIds probe = probe_tokens(32, decoder.architecture().vocabulary_size);
    if (uncached_log_probabilities(decoder, probe, std::ssize(probe)).isfinite().all().item<bool>())
      return decoder;
    warnings.push_back(
        fmt::format("running in {}, because the model overflows {}", name_of(dtypes[1]), name_of(dtypes[0])));
  }
}

}  // namespace assay::libtorch
