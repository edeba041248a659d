// The choices that a suite, a route and the command line can each make. Flags, readers, the record, the
// final key, `diff`, the audit and the views all loop over for_each_setting.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "harness/base/object_reader.h"
#include "harness/base/strings.h"
#include "harness/hub/model_name.h"
#include "harness/protocol/messages.h"
#include "harness/suite/method.h"

namespace assay {

inline constexpr std::array<std::string_view, 3> kDtypes = {"float32", "bfloat16", "float16"};
inline constexpr std::array<std::string_view, 2> kQuantizations = {"none", "int8"};
inline constexpr std::array<std::string_view, 2> kAttentions = {"eager", "sdpa"};
inline constexpr std::array<std::string_view, 2> kKernels = {"tuned", "reference"};
inline constexpr std::array<std::string_view, 2> kCandidateEncodings = {"joint", "split"};
inline constexpr int kMaxThreads = 4096;
inline constexpr int kMaxRepeats = 1'000'000;

// What a server chooses by itself and does not tell. A number is then 0.
inline constexpr std::string_view kUnknownSetting = "unknown";

template <template <typename> typename Value>
struct SettingsOf {
  Value<std::string> model;
  Value<std::string> device;
  Value<std::string> dtype;
  Value<std::string> quantize;
  Value<std::string> attention;
  Value<std::string> kernels;
  Value<int> threads;
  Value<bool> prefix_cache;
  Value<std::vector<std::string>> methods;
  Value<std::string> candidate_encoding;
  Value<int> repeats;
  Value<int> warmups;

  bool operator==(const SettingsOf&) const = default;
};

// One layer's choices. An absent member leaves the choice to the next layer.
using Settings = SettingsOf<std::optional>;

// With no choice left open. In a record, `model` is "org/name@revision" or a placeholder.
struct RunSettings : SettingsOf<std::type_identity_t> {
  RunSettings() : RunSettings(Settings()) {}
  explicit RunSettings(const Settings& chosen);  // with the defaults for the rest

  int concurrency = 1;
};

struct SettingSpec {
  std::string_view
      key;  // in files; the flag has hyphens. A member of Execution by this name goes to the runner
  Json fallback;
  std::string help;
  std::span<const std::string_view> allowed;  // of a text, unless it is free
  const char* value_name = "";                // in the help of a free text or a list
  int least = 0;                              // of a number
  int most = 0;
  // How the views say it: a pattern for a text, a noun for a number, and for a switch the words when it is
  // on.
  std::string_view words;
  bool server_chooses = false;
  bool in_final_key = false;   // final runs that differ in it do not replace each other
  bool of_whole_runs = false;  // it means nothing to `decide`
  // The format that first had it. Past 1, the default is what older runs did, and is not shown.
  int since_version = 1;
};

// Calls `visit` with each setting's spec, and its member of each of `each`.
template <typename Visit, typename... AnySettings>
void for_each_setting(const Visit& visit, AnySettings&... each) {
  const Execution runner;
  const auto row = [&](const SettingSpec& spec, auto&... members) { visit(spec, members...); };
  // clang-format off
  row({.key = "model", .fallback = kDefaultModel,
       .help = "A folder, or org/name[@revision] (default: SmolLM2-135M-Instruct)", .value_name = "MODEL"},
      each.model...);
  row({.key = "device", .fallback = runner.device, .help = "auto (default), cpu, cuda[:N] or mps",
       .value_name = "DEVICE", .words = "{}", .server_chooses = true},
      each.device...);
  row({.key = "dtype", .fallback = runner.dtype,
       .help = "Default: float32 on a CPU, bfloat16 on CUDA, float16 on MPS unless it overflows",
       .allowed = kDtypes, .words = "{}", .server_chooses = true, .in_final_key = true},
      each.dtype...);
  row({.key = "quantize", .fallback = runner.quantize, .help = "int8 quantises the weights on loading, on a CPU",
       .allowed = kQuantizations, .words = "{} weights", .server_chooses = true, .in_final_key = true,
       .since_version = 2},
      each.quantize...);
  row({.key = "attention", .fallback = runner.attention, .help = "Default: sdpa",
       .allowed = kAttentions, .words = "{}", .server_chooses = true, .in_final_key = true},
      each.attention...);
  row({.key = "kernels", .fallback = runner.kernels,
       .help = "reference is plain LibTorch operators (default: tuned)",
       .allowed = kKernels, .words = "{} kernels", .server_chooses = true, .in_final_key = true},
      each.kernels...);
  row({.key = "threads", .fallback = runner.threads, .help = "Default: every usable core",
       .least = 1, .most = kMaxThreads, .words = "thread", .server_chooses = true},
      each.threads...);
  row({.key = "prefix_cache", .fallback = runner.prefix_cache,
       .help = "Keep the state of the instruction, schema and examples",
       .words = "prefix cache", .in_final_key = true},
      each.prefix_cache...);
  row({.key = "methods", .fallback = Json::array({kBaseline, kConstrained}),
       .help = "Of " + in_words(method_names(), "and"), .value_name = "A,B", .of_whole_runs = true},
      each.methods...);
  row({.key = "candidate_encoding", .fallback = "joint", .help = "Default: joint",
       .allowed = kCandidateEncodings, .words = "{} encoding", .in_final_key = true},
      each.candidate_encoding...);
  row({.key = "repeats", .fallback = 3, .help = "Measured requests for each case and method",
       .least = 1, .most = kMaxRepeats, .of_whole_runs = true},
      each.repeats...);
  row({.key = "warmups", .fallback = 2, .help = "Warm-ups for each case and method",
       .least = 0, .most = kMaxRepeats, .of_whole_runs = true},
      each.warmups...);
  // clang-format on
}

const RunSettings& default_settings();

// Reads the keys that are settings and leaves the others. A model folder is relative to `folder`.
Settings read_settings(ObjectReader& reader, const std::filesystem::path& folder);

// Throws an InputError that starts with `where` for a bad device name or list of methods.
void check_settings(const Settings& settings, std::string_view where);

// The choices of `upper`, and those of `lower` where it makes none.
Settings overlay(Settings upper, const Settings& lower);

// The choices that were made, by key.
Json choices_to_json(const Settings& settings);

// The choices that would give these settings again.
Settings choices_of(const RunSettings& settings);

void to_json(Json& json, const RunSettings& settings);
void from_json(const Json& json, RunSettings& settings);

struct SettingValue {
  SettingSpec spec;
  Json value;

  // A later setting stays out of sight until a run uses it, so that what older runs give keeps its bytes.
  bool is_idle() const {
    return spec.since_version > 1 && (value == spec.fallback || value == Json(kUnknownSetting));
  }
  bool is_shown() const { return !spec.words.empty() && !is_idle(); }
};

// In the order in which they are shown and sorted by: the table's, with the switches last.
std::vector<SettingValue> list_settings(const RunSettings& settings);

// The values of those in the final key, as a list that can be sorted by.
Json final_key_of(const RunSettings& settings);

// The part that goes to a runner, and the way back for the choices that it made.
Execution execution_of(const RunSettings& settings);
Execution execution_of(const Settings& settings);
void take_execution(RunSettings& settings, const Execution& made);

// What is known of a server that was asked for this, and the keys in which it was asked in vain.
Execution execution_on_a_server(const Execution& asked);
std::vector<std::string_view> unheeded_by_a_server(const Execution& asked);

// The dtype, or what the weights were quantised to.
inline std::string precision_of(const RunSettings& settings) {
  return settings.quantize == "none" ? settings.dtype : settings.quantize;
}

}  // namespace assay
