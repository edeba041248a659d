#include "harness/route/route_file.h"

#include <array>
#include <span>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/object_reader.h"
#include "harness/route/http/dialects.h"
#include "harness/route/http/server_keys.h"
#include "harness/route/quiet_reader.h"
#include "harness/suite/shipped.h"
#include "harness/suite/suite.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

constexpr int kRouteFormatVersion = 1;
constexpr double kMaxTimeoutSeconds = 1e7;
constexpr auto kRunnerKeys = std::to_array<std::string_view>({"prefix", "command", "model_path"});
constexpr auto kServerKeys =
    std::to_array<std::string_view>({"url", "model", "weights", "api_key_env", "api_key_header", "stream",
                                     "reasoning", "price", "headers", "extra_body", "launch"});

std::vector<std::string_view> route_kinds() {
  std::vector<std::string_view> kinds = {"libtorch", "transformers"};
  for (const Dialect* dialect : kDialects) kinds.push_back(dialect->kind);
  return kinds;
}

void refuse_keys(const Json& json, std::span<const std::string_view> keys, const std::string& origin,
                 std::string_view kind, std::string_view owner) {
  for (const std::string_view key : keys) {
    if (!json.contains(key)) continue;
    throw InputError(R"({}: "{}" is a key of a route to a {}, and does not fit the kind "{}")", origin, key,
                     owner, kind);
  }
}

// One program, or a list of a program and its arguments.
std::vector<std::string> read_command(ObjectReader& reader, std::string_view key) {
  const Json* value = reader.find(key);
  if (value != nullptr && value->is_string()) return {value->get<std::string>()};
  return read_words_quietly(reader, key);
}

void read_runner_keys(ObjectReader& reader, const fs::path& folder, RouteSpec& spec) {
  spec.prefix = read_command(reader, "prefix");
  spec.command = read_command(reader, "command");
  spec.model_path = reader.string("model_path");
  // Behind a prefix, the path is the far side's.
  if (spec.prefix.empty() && !spec.command.empty() && spec.command[0].find('/') != std::string::npos) {
    spec.command[0] = fs::absolute(folder / spec.command[0]).lexically_normal();
    spec.definition["command"] = spec.command;
  }
}

}  // namespace

RouteSpec read_route(const Json& json, const std::string& origin, const fs::path& folder) {
  if (!json.is_object()) throw InputError("{}: expected a JSON object", origin);
  ObjectReader reader(json, origin);
  read_format_version(reader, kRouteFormatVersion);
  RouteSpec spec{.name = reader.required_string("name")};
  spec.definition = json;
  check_folder_name(spec.name.value_or(""), origin + ": the route's name");
  spec.kind = reader.choice("kind", route_kinds()).value_or("");
  if (spec.kind.empty()) reader.require("kind");
  reader.string("description");
  spec.timeout_s = reader.number("timeout_s").value_or(spec.timeout_s);
  if (spec.timeout_s <= 0 || spec.timeout_s > kMaxTimeoutSeconds) {
    reader.fail("timeout_s", "a positive number of seconds, at most 10,000,000");
  }
  if (const Json* settings = reader.object("settings")) {
    ObjectReader settings_reader(*settings, origin + ": settings");
    spec.settings = read_settings(settings_reader, folder);
    settings_reader.reject_unknown_keys();
  }
  if (const Dialect* dialect = find_dialect(spec.kind); dialect == nullptr) {
    refuse_keys(json, kServerKeys, origin, spec.kind, "server");
    read_runner_keys(reader, folder, spec);
  } else {
    refuse_keys(json, kRunnerKeys, origin, spec.kind, "runner");
    spec.server = read_server_keys(reader, *dialect, folder, spec.definition);
  }
  reader.reject_unknown_keys();
  return spec;
}

Json read_route_json(const fs::path& file) {
  try {
    return read_json_file(file);
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    throw InputError("{}", message.substr(0, message.find("; last read: ")));
  }
}

RouteSpec read_route_file(const fs::path& file_or_name) {
  const fs::path file = find_route(file_or_name);
  RouteSpec spec = read_route(read_route_json(file), file.string(), file.parent_path());
  spec.file = file;
  return spec;
}

}  // namespace assay
