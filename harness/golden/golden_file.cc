#include "harness/golden/golden_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "harness/base/add_once.h"
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/object_reader.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

// Greedy generation draws nothing, but readers of the published format expect the key.
constexpr int kPublishedSeed = 42;
constexpr int kLogitDecimals = 5;
constexpr int kFingerprintDecimals = 6;
constexpr std::size_t kLongestFolded = 100;

// The value of `read()`, with the JSON library's complaint as an InputError.
template <typename Read>
auto or_damaged(const std::string& where, const Read& read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw InputError("{} is damaged ({}); restore the file, or record a new one", where,
                     what.substr(what.find(' ') + 1));
  }
}

TokenIds read_tokens(const Json& json, const std::string& where) {
  const auto is_id = [](const Json& id) {
    return id.is_number_unsigned() && id <= std::numeric_limits<TokenId>::max();
  };
  if (!json.is_array() || json.empty() || !std::ranges::all_of(json, is_id)) {
    throw InputError("{} must be a list of token ids", where);
  }
  return json.get<TokenIds>();
}

std::vector<TraceStep> read_steps(const Json& json, const std::string& where) {
  std::vector<TraceStep> steps;
  for (const Json& item : json) {
    TraceStep& step = steps.emplace_back();
    for (const Json& pair : item.at("best")) {
      step.best.push_back({pair.at(0).get<TokenId>(), pair.at(1).get<double>()});
    }
    item.at("layers").get_to(step.layers);
    if (!is_whole(step, steps.front())) {
      throw InputError("{}: step {} lacks logits or fingerprints", where, steps.size() - 1);
    }
  }
  return steps;
}

void read_details(const Json& json, const std::string& where, GoldenEntry& entry) {
  ObjectReader reader(json, where);
  if (const Json* machine = reader.object("machine")) {
    entry.machine = or_damaged(where + ": machine", [&] { return machine->get<Machine>(); });
  }
  const Json* traces = reader.object("steps");
  for (auto& named : entry.sequences) {
    if (traces == nullptr || !traces->contains(named.first)) continue;
    const std::string place = fmt::format("{}: steps: {}", where, named.first);
    Sequence& sequence = named.second;
    sequence.steps = or_damaged(place, [&] { return read_steps(traces->at(named.first), place); });
    // The tokens rule. Details that another tool or an edit has left behind would explain other tokens.
    const auto token_of = [](const TraceStep& step) { return step.best.front().token; };
    if (!std::ranges::equal(sequence.tokens, sequence.steps, {}, {}, token_of)) sequence.steps.clear();
  }
}

OwnRounding read_rounding(const Json& json, const std::string& where) {
  OwnRounding rounding{.margin = json.at("margin"), .distances = json.at("distances")};
  for (const auto& input : json.at("float32").items()) {
    Sequence& sequence = rounding.exact[input.key()];
    sequence.steps = read_steps(input.value(), where);
    for (const TraceStep& step : sequence.steps) sequence.tokens.push_back(step.best.front().token);
  }
  return rounding;
}

void read_entries(ObjectReader& reader, GoldenFile& file) {
  const Json* details = reader.object("details");
  for (const auto& result : reader.object("results")->items()) {
    const std::string where = fmt::format("{}: results: \"{}\"", reader.where(), result.key());
    const std::optional<Configuration> configuration = parse_configuration(result.key());
    if (!configuration) throw InputError("{} is not DEVICE-ATTENTION[@LABEL], as in cpu-eager", where);
    if (!result.value().is_object()) throw InputError("{} must hold token ids by input", where);
    GoldenEntry entry{.configuration = *configuration};
    for (const auto& input : result.value().items()) {
      entry.sequences[input.key()].tokens =
          read_tokens(input.value(), fmt::format("{}: \"{}\"", where, input.key()));
      add_once(file.inputs, input.key());
    }
    if (details != nullptr && details->contains(result.key())) {
      read_details(details->at(result.key()), fmt::format("{}: details: {}", reader.where(), result.key()),
                   entry);
    }
    file.entries.push_back(std::move(entry));
  }
}

double rounded(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return (std::round(value * scale) / scale) + 0.0;  // never -0
}

// A root mean square is compared by ratio, so it keeps its digits however small it is.
double rounded_size(double size) {
  if (size <= 0) return 0;
  return rounded(size,
                 std::clamp(kFingerprintDecimals - static_cast<int>(std::floor(std::log10(size))), 0, 20));
}

Json step_to_json(const TraceStep& step) {
  Json best = Json::array();
  for (const TokenLogit& choice : step.best) {
    best.push_back(Json::array({choice.token, rounded(choice.logit, kLogitDecimals)}));
  }
  std::vector<Fingerprint> layers = step.layers;
  for (Fingerprint& layer : layers) {
    layer[0] = rounded_size(layer[0]);
    for (std::size_t i = 1; i < layer.size(); ++i) layer[i] = rounded(layer[i], kFingerprintDecimals);
  }
  return {{"best", std::move(best)},
          {"margin", rounded(step.best[0].logit - step.best[1].logit, kLogitDecimals)},
          {"layers", layers}};
}

Json new_document(const GoldenFile& file, const Configuration& reference) {
  Json document = {{"format_version", kGoldenFormatVersion},
                   {"dtype", file.dtype},
                   {"seed", kPublishedSeed},
                   {"model_max_new_tokens", file.steps},
                   {"reference_cpu", {{"device", reference.device}, {"attention", reference.attention}}},
                   {"model", file.model},
                   {"input_recipe", recipe_to_json(file.recipe, file.path.parent_path())}};
  if (!reference.label.empty()) document["reference_cpu"]["label"] = reference.label;
  return document;
}

Json rounding_to_json(const OwnRounding& rounding) {
  Json json = {
      {"margin", rounded_size(rounding.margin)}, {"distances", Json::array()}, {"float32", Json::object()}};
  for (const double distance : rounding.distances) json["distances"].push_back(rounded_size(distance));
  for (const auto& [input, sequence] : rounding.exact) {
    for (const TraceStep& step : sequence.steps) json["float32"][input].push_back(step_to_json(step));
  }
  return json;
}

// The JSON library does not always find the shortest digits, and would undo the rounding.
std::string scalar_text(const Json& value) {
  if (!value.is_number_float() || !std::isfinite(value.get<double>())) return dump_compact(value);
  const std::string text = fmt::format("{}", value.get<double>());
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

// Like dump_indented, but a list of numbers, and whatever else is short, stays on one line.
std::string dump_folded(const Json& value, std::size_t depth = 0) {
  if (!value.is_structured()) return scalar_text(value);
  std::string folded;
  std::string unfolded;
  const std::string indent(2 * depth, ' ');
  for (auto item = value.begin(); item != value.end(); ++item) {
    const std::string text =
        (value.is_object() ? dump_compact(item.key()) + ": " : "") + dump_folded(*item, depth + 1);
    const bool is_first = item == value.begin();
    folded += fmt::format("{}{}", is_first ? "" : ", ", text);
    unfolded += fmt::format("{}\n{}  {}", is_first ? "" : ",", indent, text);
  }
  const bool is_numbers =
      value.is_array() && std::ranges::all_of(value, [](const Json& item) { return item.is_number(); });
  const std::string inside =
      is_numbers || folded.size() <= kLongestFolded ? folded : fmt::format("{}\n{}", unfolded, indent);
  return value.is_array() ? '[' + inside + ']' : '{' + inside + '}';
}

}  // namespace

std::string Configuration::name() const {
  return fmt::format("{}-{}{}{}", device, attention, label.empty() ? "" : "@", label);
}

std::optional<Configuration> parse_configuration(std::string_view name) {
  const std::size_t at = std::min(name.find('@'), name.size());
  const std::size_t dash = name.find('-');
  if (dash == 0 || dash >= at || dash + 1 == at || at + 1 == name.size()) return std::nullopt;
  return Configuration{.device = std::string(name.substr(0, dash)),
                       .attention = std::string(name.substr(dash + 1, at - dash - 1)),
                       .label = std::string(name.substr(std::min(at + 1, name.size())))};
}

const GoldenEntry* GoldenFile::find(const Configuration& configuration) const {
  const auto found = std::ranges::find(entries, configuration, &GoldenEntry::configuration);
  return found == entries.end() ? nullptr : &*found;
}

GoldenFile read_golden_file(const fs::path& path) {
  GoldenFile file{.path = path};
  file.document = read_json_file(path);
  const std::string origin = path.string();
  ObjectReader reader(file.document, origin);
  read_format_version(reader, kGoldenFormatVersion);
  if (reader.find("results") == nullptr)
    throw InputError("{} is no golden file: it has no \"results\"", origin);
  file.dtype = reader.required_string("dtype");
  file.steps =
      static_cast<int>(reader.integer("model_max_new_tokens", 1, kMaxGoldenSteps).value_or(file.steps));
  ObjectReader reference(reader.require("reference_cpu"), origin + ": reference_cpu");
  file.reference = {.device = reference.required_string("device"),
                    .attention = reference.required_string("attention"),
                    .label = reference.string("label").value_or("")};
  if (const Json* model = reader.find("model"); model != nullptr && model->is_object()) {
    file.model = or_damaged(origin + ": model", [&] { return model->get<GoldenModel>(); });
  }
  if (const Json* rounding = reader.find("rounding"); rounding != nullptr && rounding->is_object()) {
    file.rounding =
        or_damaged(origin + ": rounding", [&] { return read_rounding(*rounding, origin + ": rounding"); });
  }
  if (const Json* recipe = reader.find("input_recipe"); recipe != nullptr && recipe->is_object()) {
    file.recipe = read_recipe(*recipe, path.parent_path(), origin + ": input_recipe");
    for (const GoldenInput& input : file.recipe) file.inputs.push_back(input.name);
  }
  read_entries(reader, file);
  return file;
}

std::string golden_file_text(const GoldenFile& file, const std::vector<GoldenEntry>& recorded) {
  const bool is_new = file.document.is_null();
  const Configuration& reference = is_new ? recorded.at(0).configuration : file.reference;
  Json document = is_new ? new_document(file, reference) : file.document;
  if (file.rounding && !document.contains("rounding"))
    document["rounding"] = rounding_to_json(*file.rounding);
  for (const GoldenEntry& entry : recorded) {
    Json tokens = Json::object();
    Json steps = Json::object();
    for (const GoldenInput& input : file.recipe) {
      const Sequence& sequence = entry.sequences.at(input.name);
      tokens[input.name] = sequence.tokens;
      for (const TraceStep& step : sequence.steps) steps[input.name].push_back(step_to_json(step));
    }
    const std::string name = entry.configuration.name();
    document["results"][name] = std::move(tokens);
    Json& details = document["details"][name];
    details["machine"] = entry.machine;
    details["steps"] = std::move(steps);
    if (entry.configuration == reference && entry.machine) {
      document["reference_cpu"]["torch"] = entry.machine->torch;
    }
  }
  return dump_folded(document) + '\n';
}

}  // namespace assay
