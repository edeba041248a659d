#include "harness/campaign/axes.h"

#include <map>
#include <string_view>
#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/hub/model_name.h"
#include "harness/provenance/model_files.h"
#include "harness/provenance/sha256.h"
#include "harness/suite/case_media.h"
#include "harness/suite/pool.h"
#include "harness/suite/shipped.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

// Unlike find_suite(), it takes no file from the working directory.
fs::path locate_suite(const std::string& spelling, const fs::path& folder, const std::string& origin) {
  if (std::error_code error; fs::is_regular_file(folder / spelling, error)) return folder / spelling;
  std::string why = "paths are relative to the campaign file";
  try {
    if (const fs::path found = find_suite(spelling); is_shipped_suite(found)) return fs::absolute(found);
  } catch (const InputError& error) {
    why = error.what();
  }
  throw InputError("{}: there is no suite at {}: {}", origin, (folder / spelling).string(), why);
}

AxisEntry suite_entry(const std::string& spelling, const fs::path& file) {
  AxisEntry entry{.spelling = spelling, .file = file};
  Suite suite = read_suite_file(entry.file);
  entry.name = suite.name;
  entry.settings = suite.settings;
  entry.settings.repeats = suite.repeats();
  entry.settings.warmups = suite.warmups();
  suite.settings = {};
  suite.description.clear();
  std::string content = dump_compact(suite_to_json(suite));
  for (const Case& item : suite.cases) {
    for (const MediaSource& source : item.media) {
      if (!source.path.empty()) content += content_sha256(source);
    }
  }
  if (const std::shared_ptr<const PoolSource>& pool = suite.pool_source) {
    content += dump_compact(Json::array(
        {suite.nearest_examples, pool->listed, pool->table ? table_options_to_json(*pool->table) : Json()}));
    if (!pool->file.empty()) content += digest_file(pool->file).sha256;
  }
  entry.sha256 = sha256(content);
  return entry;
}

// The weights, adapters and templates that a launched server is pointed to. A run records those of "weights"
// alone, and is held to them later; the others can only count here.
Json unrecorded_inputs(const ServerSpec& server) {
  Json inputs = Json::array();
  const Command& command = server.launch->command;
  std::vector<std::string> words = command.argv;
  for (const auto& [name, value] : command.environment) words.push_back(value);
  for (const std::string& word : words) {
    const fs::path path = command.folder / (word.starts_with('-') ? word.substr(word.find('=') + 1) : word);
    std::error_code error;
    if (server.weights && fs::equivalent(path, *server.weights, error)) continue;
    const fs::path ending = path.extension();
    if (fs::is_regular_file(path, error)) {
      if (holds_weights(ending.native()) || ending == ".jinja") inputs.push_back(digest_file(path));
    } else if (holds_checkpoint(path)) {
      inputs.push_back(digest_model_files(path, ModelParts::kAll));
    }
  }
  return inputs;
}

AxisEntry route_entry(const std::string& spelling, const fs::path& folder) {
  const fs::path file = find_route(spelling, folder);
  Json json = read_route_json(file);
  auto spec = std::make_shared<const RouteSpec>(read_route(json, file.string(), file.parent_path()));
  json.erase("description");
  json.erase("settings");
  if (spec->server && spec->server->launch) {
    if (const Json inputs = unrecorded_inputs(*spec->server); !inputs.empty())
      json["launch"]["inputs"] = inputs;
  }
  return {.spelling = spelling,
          .name = spec->name.value_or(""),
          .settings = spec->settings,
          .sha256 = sha256(nlohmann::json(json).dump()),  // with sorted keys
          .route = spec};
}

void require_distinct_names(const Axis& axis, std::string_view kind, const std::string& origin) {
  std::map<std::string_view, const AxisEntry*> seen;
  for (const AxisEntry& entry : axis) {
    if (const auto [first, is_new] = seen.emplace(entry.name, &entry); !is_new) {
      throw InputError(R"({}: the {} "{}" and "{}" are both named "{}"; rename one, or leave it out)", origin,
                       kind, first->second->spelling, entry.spelling, entry.name);
    }
  }
}

}  // namespace

AxisEntry model_entry(const std::string& spelling, const fs::path& folder) {
  std::error_code error;
  const fs::path model =
      fs::is_directory(folder / spelling, error) ? fs::canonical(folder / spelling) : fs::path(spelling);
  return {.spelling = spelling,
          .name = model.is_absolute() ? model.filename().string() : spelling,
          .settings = {.model = model.string()}};
}

Axis read_suites(const std::vector<std::string>& spellings, const fs::path& folder,
                 const std::string& origin) {
  Axis axis;
  for (const std::string& spelling : spellings) {
    axis.push_back(suite_entry(spelling, locate_suite(spelling, folder, origin)));
  }
  require_distinct_names(axis, "suites", origin);
  return axis;
}

Axis read_models(const std::vector<std::string>& spellings, const fs::path& folder,
                 const std::string& origin) {
  Axis axis;
  std::map<std::string, int> uses;
  for (const std::string& spelling : spellings) {
    if (std::error_code error; !fs::is_directory(folder / spelling, error) && !parse_model_name(spelling)) {
      throw InputError(R"({}: the model "{}" is neither a folder (looked for at {}) nor org/name[@revision])",
                       origin, spelling, (folder / spelling).string());
    }
    ++uses[axis.emplace_back(model_entry(spelling, folder)).name];
  }
  // Checkpoints are often all called "final" or "best".
  for (AxisEntry& entry : axis) {
    if (uses[entry.name] == 1) continue;
    entry.name = fs::path(entry.settings.model.value_or("")).parent_path().filename() / entry.name;
  }
  require_distinct_names(axis, "models", origin);
  return axis;
}

Axis read_routes(const std::vector<std::string>& spellings, const fs::path& folder,
                 const std::string& origin) {
  Axis axis;
  for (const std::string& spelling : spellings) axis.push_back(route_entry(spelling, folder));
  require_distinct_names(axis, "routes", origin);
  return axis;
}

}  // namespace assay
