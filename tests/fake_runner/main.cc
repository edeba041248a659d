// A runner with no model, whose answers and faults a test writes down in a file.
// usage: fake-runner SCRIPT.json
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <iostream>
#include <thread>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/protocol/serve.h"
#include "harness/provenance/model_files.h"

namespace assay {
namespace {

struct Script {
  TokenIds tokens = {5, 2};  // what it generates
  std::string finish_reason = "length";
  bool prefer_last = false;   // otherwise each field's first value scores best
  double inference_ms = 10;   // as reported; nothing waits for it
  double slowdown_ms = 0;     // added for each request so far
  int sleep_ms = 0;           // real time for each request
  std::string log;            // a file that gains this process's id for each request
  std::string fault;          // "die", "hang", "error", "spoil" or "few-scores"
  std::vector<int> fault_on;  // numbers of requests, from 0, counted over all the processes that share `log`
  std::size_t fault_from_prompt_length = 0;
  bool fail_check = false;
  std::string source = "0";  // stands for the hash of its source
  std::string cpu = "Fake CPU";
  MediaSupport media;
  std::vector<std::string> methods = {"baseline", "constrained", "forked", "grammar", "search"};
  std::vector<std::string> operations = {"memory"};
  std::vector<std::size_t> bounds;  // the candidates that it marks under `search`
  std::string refuse_load_for;      // a method
  std::string memory_fault;         // "die" or "error"
  TokenIds grammar_tokens;          // what it generates under a grammar, if not `tokens`
  std::size_t media_tokens = 10;    // that each item adds to its prompt
  std::int64_t context_length = 4096;
  std::vector<std::vector<TraceStep>> traces;  // its replies to `trace`, in turn and round again
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(Script, tokens, finish_reason, prefer_last, inference_ms, slowdown_ms,
                                sleep_ms, log, fault, fault_on, fault_from_prompt_length, fail_check, source,
                                cpu, media, media_tokens, methods, operations, refuse_load_for, memory_fault,
                                grammar_tokens, context_length, traces, bounds)

// Lowers every score, so that a test can see what arrived.
std::size_t media_size(const Prompt& prompt) {
  std::size_t size = 0;
  for (const Media& item : prompt.media) size += item.pixels.size() + item.samples.size();
  return size;
}

class FakeRunner {
 public:
  explicit FakeRunner(Script script) : script_(std::move(script)) {
    if (script_.log.empty()) return;
    log_ = open_for_writing(script_.log, O_APPEND);
    requests_ = static_cast<int>(std::ranges::count(read_file(script_.log), '\n'));
  }

  Reply operator()(const HelloRequest& /*request*/) const {
    return HelloReply{.runner = "fake",
                      .methods = script_.methods,
                      .devices = {{"cpu", true, script_.cpu}},
                      .inventory = inventory(),
                      .operations = script_.operations};
  }

  Reply operator()(const LoadRequest& request) const {
    if (std::ranges::count(request.methods, script_.refuse_load_for) > 0)
      throw InputError("an odd tokenizer");
    Execution execution = request.execution;
    execution.device = "cpu";
    execution.threads = std::max(execution.threads, 1);
    if (execution.dtype == "auto") execution.dtype = "float32";
    return LoadReply{.execution = execution,
                     .architecture = "fake",
                     .context_length = script_.context_length,
                     .model_files = digest_model_files(request.model, ModelParts::kAll),
                     .inventory = inventory(),
                     .media = script_.media};
  }

  Reply operator()(const CheckRequest& /*request*/) const {
    return CheckReply{
        {{"tree scores equal uncached scores", !script_.fail_check, script_.fail_check ? 0.5 : 0, 0.002}}};
  }

  Reply operator()(const GenerateRequest& request) {
    work(request.prompt);
    const bool held = request.grammar && !script_.grammar_tokens.empty();
    return GenerateReply{held ? script_.grammar_tokens : script_.tokens, script_.finish_reason,
                         reported_ms()};
  }

  Reply operator()(const ScoreRequest& request) {
    const bool faulty = work(request.prompt);
    ScoreReply reply{.inference_ms = reported_ms()};
    for (std::size_t i = faulty ? 1 : 0; i < request.candidates.size(); ++i) {
      reply.log_likelihoods.push_back(
          -static_cast<double>(script_.prefer_last ? request.candidates.size() - i : i + 1) -
          static_cast<double>(media_size(request.prompt)));
    }
    if (!request.fields.empty()) reply.bounds = script_.bounds;
    return reply;
  }

  Reply operator()(const ExpandRequest& request) const {
    TokenIds tokens = request.prompt.ids;
    tokens.resize(tokens.size() + (script_.media_tokens * request.prompt.media.size()));
    return ExpandReply{tokens};
  }

  Reply operator()(const TraceRequest& /*request*/) {
    if (script_.traces.empty()) throw InputError("the fake runner cannot trace");
    return TraceReply{script_.traces[traced_++ % script_.traces.size()]};
  }

  Reply operator()(const MemoryRequest& /*request*/) const {
    if (script_.memory_fault == "error") throw EnvironmentError("no count of memory");
    if (script_.memory_fault == "die") std::ignore = std::raise(SIGKILL);
    return PeakMemory{.resident_bytes = 3 << 20};
  }

 private:
  Inventory inventory() const {
    return {.hardware = {.cpu = script_.cpu}, .source = {.files = {{"runners/fake.cc", script_.source}}}};
  }

  double reported_ms() const { return script_.inference_ms + (script_.slowdown_ms * requests_); }

  // True if this request is to go wrong, and has not yet.
  bool work(const Prompt& prompt) {
    if (log_) write_all(log_, fmt::format("{}\n", ::getpid()), script_.log);
    const bool faulty =
        std::ranges::count(script_.fault_on, requests_++) > 0 ||
        (script_.fault_from_prompt_length > 0 && prompt.ids.size() >= script_.fault_from_prompt_length);
    std::this_thread::sleep_for(
        std::chrono::milliseconds(faulty && script_.fault == "hang" ? 60'000 : script_.sleep_ms));
    if (faulty && script_.fault == "error") throw EnvironmentError("the fake device is out of memory");
    is_spoiled_ = is_spoiled_ || (faulty && script_.fault == "spoil");
    if (is_spoiled_) throw RunnerSpoiled("an illegal memory access");
    if (faulty && script_.fault == "die") {
      std::cerr << "last words\n";
      std::ignore = std::raise(SIGKILL);
    }
    return faulty;
  }

  Script script_;
  Descriptor log_;
  int requests_ = 0;
  bool is_spoiled_ = false;
  std::size_t traced_ = 0;
};

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a broken script should abort
  if (argc != 2) return 2;
  assay::FakeRunner runner(assay::read_json_file(argv[1]).get<assay::Script>());
  assay::serve([&](const assay::Request& request) { return std::visit(runner, request); });
}
