// assay-libtorch: the native runner. docs/runner-protocol.md says how to talk to it.
#include <cstdio>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "harness/base/errors.h"
#include "harness/protocol/serve.h"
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

}  // namespace

int main(int argc, char** /*argv*/) {
  if (argc > 1) {
    std::fputs("assay-libtorch takes no arguments: assay starts it and sends requests to its input\n",
               stderr);
    return static_cast<int>(assay::ExitCode::kBadInput);
  }
  keep_freed_memory();
  keep_full_precision();
  assay::libtorch::Runner runner;
  assay::serve([&](const assay::Request& request) { return runner.answer(request); });
}
