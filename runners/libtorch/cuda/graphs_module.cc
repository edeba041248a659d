// The only code that needs CUDA's headers and links LibTorch's CUDA libraries.
#include <ATen/core/CachingHostAllocator.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/core/StreamGuard.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAStream.h>

#include <array>
#include <memory>

#include "runners/libtorch/cuda/graphs.h"

namespace assay::libtorch {
namespace {

// A capture that fails leaves the stream and the allocators recording. Each step throws if it is not needed.
void abandon(std::unique_ptr<at::cuda::CUDAGraph> graph, c10::MempoolId_t pool) {
  const std::array<Work, 3> steps = {
      [&] { graph->capture_end(); },
      [&] { c10::cuda::CUDACachingAllocator::endAllocateToPool(c10::cuda::current_device(), pool); },
      [&] { at::getHostAllocator(at::kCUDA)->end_allocate_to_pool(pool); }};
  for (const Work& step : steps) {
    try {
      step();
    } catch (const c10::Error&) {
      continue;
    }
  }
  // Its destructor may throw in this state, which would end the process.
  static auto& kept = *new std::vector<std::unique_ptr<at::cuda::CUDAGraph>>;
  kept.push_back(std::move(graph));
}

Work capture_one(const Work& work, c10::MempoolId_t pool) {
  auto graph = std::make_unique<at::cuda::CUDAGraph>();
  try {
    graph->capture_begin(pool, cudaStreamCaptureModeThreadLocal);
    work();
    graph->capture_end();
  } catch (...) {
    abandon(std::move(graph), pool);
    throw;
  }
  return [shared = std::shared_ptr(std::move(graph))] { shared->replay(); };
}

std::vector<Work> capture_all(std::span<const Work> works) {
  c10::cuda::device_synchronize();
  // The default stream cannot be captured.
  const c10::StreamGuard on_side_stream(c10::cuda::getStreamFromPool().unwrap());
  // Kernels are loaded, and cuBLAS makes its workspace, on first use.
  for (const Work& work : works) work();
  c10::cuda::device_synchronize();
  c10::cuda::CUDACachingAllocator::emptyCache();

  // Replays never overlap and keep no result in the pool, so they share it.
  const c10::MempoolId_t pool = at::cuda::graph_pool_handle();
  std::vector<Work> replays(works.size());
  // The largest first, whose memory then serves the rest.
  for (std::size_t index = works.size(); index-- > 0;) replays[index] = capture_one(works[index], pool);
  c10::cuda::device_synchronize();
  // A graph's first launch uploads it, which must be no part of a latency.
  for (const Work& replay : replays) replay();
  c10::cuda::device_synchronize();
  return replays;
}

}  // namespace
}  // namespace assay::libtorch

assay::libtorch::Capture* assay_cuda_capture() { return &assay::libtorch::capture_all; }
