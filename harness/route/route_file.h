// The route file, which docs/route-file.md describes.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/child_process.h"
#include "harness/base/json.h"
#include "harness/record/run_record.h"
#include "harness/suite/settings.h"

namespace assay {

struct LaunchSpec {
  Command command;                // its folder is the route file's
  std::vector<std::string> stop;  // run before the process group is stopped; may be empty
};

struct ServerSpec {
  std::string url;                   // the base of the dialect's paths, without a final slash
  std::string query;                 // with its "?", or empty
  std::optional<std::string> model;  // the served name
  std::optional<std::filesystem::path> weights;
  std::optional<std::string> api_key_env;
  std::optional<std::string> api_key_header;  // in place of a bearer token
  bool stream = false;
  bool allows_reasoning = false;
  std::optional<Price> price;
  std::map<std::string, std::string> headers;
  Json extra_body = Json::object();
  std::optional<LaunchSpec> launch;
};

// Made without a file, it is the LibTorch runner on this machine.
struct RouteSpec {
  std::optional<std::string> name;
  std::string kind = "libtorch";
  Settings settings;
  double timeout_s = 600;                 // for one request
  std::vector<std::string> prefix;        // goes before the runner's command
  std::vector<std::string> command;       // empty for the shipped runner
  std::optional<std::string> model_path;  // the model's folder as the runner sees it
  std::optional<ServerSpec> server;       // for the kinds that speak HTTP
  Json definition;                        // the file with its paths resolved, or null; see record_route
  std::filesystem::path file;             // as the user named it, if it was read from one

  bool starts_built_runner() const { return kind == RouteSpec().kind && command.empty(); }
};

// Every failure is an InputError that names the file and the key.
RouteSpec read_route_file(const std::filesystem::path& file_or_name);

// The file's JSON. A syntax error gives its place, and does not quote what may be a key.
Json read_route_json(const std::filesystem::path& file);

// Paths in `json` are relative to `folder`; `origin` starts each message.
RouteSpec read_route(const Json& json, const std::string& origin, const std::filesystem::path& folder);

}  // namespace assay
