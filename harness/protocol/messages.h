// What the harness and a runner say to each other, one JSON object a line. docs/runner-protocol.md is
// the contract; a reader ignores keys that it does not know.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/protocol/tokens.h"
#include "harness/protocol/trace.h"
#include "harness/provenance/inventory.h"
#include "harness/provenance/sha256.h"

namespace assay {

inline constexpr int kProtocolVersion = 1;

struct DeviceStatus {
  std::string name;  // "cpu", "cuda:0", "mps"; plain "cuda" when there is none to number
  bool usable = false;
  std::string detail;  // what it is, or why it cannot be used
};
ASSAY_JSON_STRUCT(DeviceStatus, name, usable, detail)

struct HelloReply {
  int protocol = kProtocolVersion;
  std::string runner;  // "libtorch"
  std::vector<std::string> methods;
  std::vector<DeviceStatus> devices;
  Inventory inventory;
  std::vector<std::string> operations;  // the optional ones that it has
};
ASSAY_JSON_WRITER(HelloReply, protocol, runner, methods, devices, inventory, operations)
void from_json(const Json& json, HelloReply& reply);

struct HelloRequest {
  int protocol = kProtocolVersion;
  std::optional<std::string> device;  // the one that will be asked for, so that no other GPU is tried
};
void to_json(Json& json, const HelloRequest& request);
void from_json(const Json& json, HelloRequest& request);

// How a model is to be run. In a reply, every choice is the one that was made.
struct Execution {
  std::string device = "auto";
  std::string dtype = "auto";  // float32 on a CPU, bfloat16 on CUDA, on MPS float16 unless it overflows
  std::string attention = "sdpa";
  std::string kernels = "tuned";
  int threads = 0;  // 0 is every usable core
  bool prefix_cache = false;
  std::string quantize = "none";

  bool operator==(const Execution&) const = default;
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(Execution, device, dtype, attention, kernels, threads, prefix_cache, quantize)

struct LoadRequest {
  std::string model;  // a folder on the runner's machine
  Execution execution;
  std::vector<std::string> methods;  // that will be asked for, so that their set-up is no part of a latency
};
void to_json(Json& json, const LoadRequest& request);
void from_json(const Json& json, LoadRequest& request);

struct LoadReply {
  Execution execution;
  std::string architecture;  // the config's model_type
  std::int64_t context_length = 0;
  std::int64_t vocabulary_size = 0;
  FileDigests model_files;
  Inventory inventory;                         // again, now that every library is loaded
  std::map<std::string, std::string> details;  // what else shapes the numbers, such as "tf32": "off"
  std::vector<std::string> warnings;
  MediaSupport media;
};
ASSAY_JSON_WRITER(LoadReply, execution, architecture, context_length, vocabulary_size, model_files, inventory,
                  details, warnings, media)
void from_json(const Json& json, LoadReply& reply);

struct DeviceCheck {
  std::string name;
  bool passed = false;
  std::optional<double> deviation;  // the largest seen; absent if it was not finite
  double tolerance = 0;
};
ASSAY_JSON_STRUCT(DeviceCheck, name, passed, deviation, tolerance)

struct CheckRequest {};

struct CheckReply {
  std::vector<DeviceCheck> checks;
};
ASSAY_JSON_STRUCT(CheckReply, checks)

// What the method `grammar` holds an answer to.
struct Grammar {
  Json schema;
  std::string prefill;  // the start of the answer, with which the prompt already ends
};
ASSAY_JSON_STRUCT(Grammar, schema, prefill)

struct GenerateRequest {
  Prompt prompt;
  int max_new_tokens = 0;
  TokenIds end_tokens;
  std::optional<Grammar> grammar;
};
void to_json(Json& json, const GenerateRequest& request);
void from_json(const Json& json, GenerateRequest& request);

struct GenerateReply {
  TokenIds tokens;            // the end token included
  std::string finish_reason;  // "stop" or "length"
  double inference_ms = 0;
};
ASSAY_JSON_STRUCT(GenerateReply, tokens, finish_reason, inference_ms)

struct ScoreRequest {
  std::string method;  // "constrained", "forked" or "search"
  Prompt prompt;
  std::vector<Candidate> candidates;
  std::vector<std::size_t> fields;  // how many consecutive candidates each has; only search needs them
};
ASSAY_JSON_WRITER(ScoreRequest, method, prompt, candidates, fields)
void from_json(const Json& json, ScoreRequest& request);

struct ScoreReply {
  std::vector<double> log_likelihoods;  // one for each candidate, all finite
  double inference_ms = 0;
  std::vector<std::size_t> bounds;  // the candidates whose number is only an upper bound
};
void to_json(Json& json, const ScoreReply& reply);
void from_json(const Json& json, ScoreReply& reply);

struct ExpandRequest {
  Prompt prompt;
};
ASSAY_JSON_STRUCT(ExpandRequest, prompt)

struct ExpandReply {
  TokenIds tokens;  // the prompt as the decoder reads it, each placeholder grown to its media's length
};
ASSAY_JSON_STRUCT(ExpandReply, tokens)

// Greedy generation, untimed, that no end token stops.
struct TraceRequest {
  Prompt prompt;
  int steps = 0;
  int best = 0;  // how many logits to keep of each step
};
ASSAY_JSON_STRUCT(TraceRequest, prompt, steps, best)

struct TraceReply {
  std::vector<TraceStep> steps;
};
ASSAY_JSON_STRUCT(TraceReply, steps)

struct MemoryRequest {};

// The most that the runner has held since it started.
struct PeakMemory {
  std::optional<std::int64_t> resident_bytes;
  std::optional<std::int64_t> device_bytes;  // of a GPU

  bool operator==(const PeakMemory&) const = default;
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(PeakMemory, resident_bytes, device_bytes)

}  // namespace assay
