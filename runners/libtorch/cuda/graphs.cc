#include "runners/libtorch/cuda/graphs.h"

#include <dlfcn.h>

#include "harness/base/errors.h"
#include "harness/base/files.h"

namespace assay::libtorch {

// The module is never closed: the replays are its code.
std::vector<Work> capture_cuda_graphs(std::span<const Work> works) {
  const fs::path file = executable_path().parent_path() / "assay-cuda-graphs.so";
  if (!fs::exists(file)) throw EnvironmentError("this runner was built without CUDA's headers");
  void* const module = ::dlopen(file.c_str(), RTLD_NOW);
  void* const entry = module != nullptr ? ::dlsym(module, "assay_cuda_capture") : nullptr;
  if (entry == nullptr) throw EnvironmentError("{}", ::dlerror());
  return reinterpret_cast<decltype(&assay_cuda_capture)>(entry)()(works);
}

}  // namespace assay::libtorch
