// assay-libtorch: the native runner. docs/runner-protocol.md says how to talk to it.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <string_view>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/protocol/serve.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/runner.h"

namespace {

// Each layer frees tensors of the sizes that the next one needs. Handed back to the system, they would cost
// a page fault for every page, every time.
void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // the most that it allows
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

// These variables would lower float32's precision behind LibTorch's back, and so behind the record's.
void keep_full_precision() {
  for (const char* name : {"ONEDNN_DEFAULT_FPMATH_MODE", "DNNL_DEFAULT_FPMATH_MODE"}) ::unsetenv(name);
  ::setenv("NVIDIA_TF32_OVERRIDE", "0", 1);
}

int refuse(std::string_view reason) {
  std::fputs((assay::replace_all(std::string(reason), "\n", " ") + "\n").c_str(), stderr);
  return static_cast<int>(assay::ExitCode::kBadInput);
}

// Reads nothing but config.json, so that a model can be refused before its weights are fetched.
int check_config(const char* folder) {
  try {
    assay::libtorch::read_architecture(folder);
    return static_cast<int>(assay::ExitCode::kDone);
  } catch (const std::exception& error) {
    return refuse(error.what());
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == "--check-config") return check_config(argv[2]);
  if (argc > 1) {
    return refuse(
        "assay-libtorch takes no arguments but --check-config FOLDER: assay starts it and sends requests to "
        "its input");
  }
  keep_freed_memory();
  keep_full_precision();
  assay::libtorch::Runner runner;
  assay::serve([&](const assay::Request& request) { return runner.answer(request); });
}
