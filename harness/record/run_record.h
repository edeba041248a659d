// run.json: how a run was set up. docs/run-folder.md describes every key.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/protocol/messages.h"
#include "harness/record/load_record.h"
#include "harness/suite/settings.h"

namespace assay {

inline constexpr int kRunFormatVersion = 2;

// Stands for a model folder's path.
inline constexpr std::string_view kModelPlaceholder = "$MODEL";

// In a run whose methods need no model: its model and route, and who timed it.
inline constexpr std::string_view kAbsentModel = "none";
inline constexpr std::string_view kTimedByHarness = "harness";

// Keys of RouteRecord::details that figures and views rest on, and a value of the first.
inline constexpr std::string_view kServerDetail = "server";
inline constexpr std::string_view kSlotsDetail = "server_slots";
inline constexpr std::string_view kServedModelDetail = "served_model";
inline constexpr std::string_view kReplyModelDetail = "reply_model";
inline constexpr std::string_view kVllm = "vLLM";

// Of a million tokens, in any currency.
struct Price {
  double input = 0;
  double output = 0;
};

struct SuiteRecord {
  std::string name;
  std::string sha256;  // of suite.json
  // What the suite asked for before any flag, so that an audit can tell whether a final run is whole.
  std::size_t cases = 0;
  int repeats = 0;
  int warmups = 0;
  std::optional<bool> shipped;  // whether it asks what a shipped suite asks; version 1 does not say
};

struct ModelRecord {
  std::string name;
  std::optional<std::string> revision;
  std::string architecture;
  std::optional<std::int64_t> context_length;
  // "verified": the runner hashed `files`, or the server showed that it loaded them. "declared": only the
  // route says so. "unknown": they hold no weights.
  std::string weights;
  FileDigests files;
  std::string tokenizer_sha256;  // empty if the run used no tokenizer
  std::string template_sha256;
  std::string template_date;
  TokenIds end_tokens;
};

struct RouteRecord {
  std::optional<std::string> name;
  std::string kind;
  std::string timed_by;  // "runner", "client", or kTimedByHarness
  Json definition;       // the route file with placeholders, or null
  std::map<std::string, std::string> details;
  std::vector<std::string> warnings;
  bool takes_ids = true;  // otherwise the server builds the prompt
  std::optional<Price> price;

  // Empty if there is none.
  std::string_view detail(std::string_view key) const {
    const auto found = details.find(std::string(key));
    return found == details.end() ? std::string_view() : found->second;
  }
};

struct ProgramRecord {
  Software software;
  Source source;
};

struct FatalRequest {
  std::string case_id;
  std::string method;

  bool operator==(const FatalRequest&) const = default;
};

// One start of the route. A resumed run has several.
struct Sitting {
  std::string started_at;  // UTC, ISO 8601
  std::vector<std::string> arguments;
  std::optional<double> load_average;
  std::vector<DeviceCheck> device_checks;
  std::optional<std::string> stopped_by;      // why it ended early, if it could still say
  std::optional<std::string> server_stop;     // how a launched server was stopped and found gone
  std::optional<FatalRequest> fatal_request;  // the only one in flight when the runner or server died
  std::vector<FatalRequest> suspects;         // those in flight when a server died under a concurrent load
  std::optional<PeakMemory> peak_memory;      // the runner's
};

struct Supersession {
  std::vector<std::string> runs;  // folder names within the same suite's finals
  std::string reason;
};

struct RunRecord {
  int format_version = kRunFormatVersion;
  std::string assay_version;
  std::string name;  // of the run's folder
  std::string label;
  bool is_final = false;
  std::optional<Supersession> supersedes;
  SuiteRecord suite;
  RunSettings settings;
  ModelRecord model;
  RouteRecord route;
  Hardware hardware;  // the runner's, or for a server the client's
  std::vector<Sitting> sittings;
  ProgramRecord harness;
  std::optional<ProgramRecord> runner;
  std::optional<LoadRecord> load;
};

inline bool has_model(const RunRecord& record) {
  return record.runner || record.route.timed_by != kTimedByHarness;
}
inline bool has_tokenizer(const RunRecord& record) { return !record.model.tokenizer_sha256.empty(); }
inline bool is_served(const RunRecord& record) { return !record.runner && has_model(record); }

// A server may go by the path of its weights, of which only the last part is a name.
inline std::string name_of_served(std::string_view served) {
  const bool is_path = served.starts_with('/') || served.starts_with('.') || served.starts_with('$');
  return std::string(is_path ? served.substr(served.rfind('/') + 1) : served);
}

// The name of the GPU that a runner worked on.
std::optional<std::string> gpu_in_use(const RunRecord& record);

Json record_to_json(const RunRecord& record);

// Throws an InputError that starts with `origin` if the record is malformed or of a newer format.
RunRecord read_record(Json json, const std::string& origin);

}  // namespace assay
