// Answers the protocol's requests on LibTorch.
#pragma once

#include <c10/core/Device.h>

#include <memory>

#include "harness/protocol/wire.h"
#include "runners/libtorch/memory.h"

namespace assay::libtorch {

// Holds the model of the last load. For one thread.
class Runner {
 public:
  Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // A bad request or model is an InputError, and a failing device an EnvironmentError. After either, the
  // runner still works, though a failed load leaves it without a model. After a RunnerSpoiled it does not.
  Reply answer(const Request& request);

 private:
  struct Model;

  static HelloReply reply_to(const HelloRequest& request);
  LoadReply reply_to(const LoadRequest& request);
  CheckReply reply_to(const CheckRequest& request);
  GenerateReply reply_to(const GenerateRequest& request);
  ScoreReply reply_to(const ScoreRequest& request);
  ExpandReply reply_to(const ExpandRequest& request);
  TraceReply reply_to(const TraceRequest& request);
  PeakMemory reply_to(const MemoryRequest& request) const;

  Model& model();

  std::unique_ptr<Model> model_;
  c10::Device device_ = c10::kCPU;  // of the last load
  MemoryMeter memory_;
};

}  // namespace assay::libtorch
