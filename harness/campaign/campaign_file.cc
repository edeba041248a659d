#include "harness/campaign/campaign_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <regex>
#include <string_view>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/object_reader.h"
#include "harness/suite/suite.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

constexpr int kCampaignFormatVersion = 1;
constexpr double kLongestPollSeconds = 3600;
constexpr auto kExecutorKinds = std::to_array<std::string_view>({"local", "slurm"});

std::vector<std::string> read_axis(ObjectReader& reader, std::string_view key) {
  const std::optional<std::vector<std::string>> entries = reader.strings(key);
  if (!entries) return {};
  if (entries->empty() || std::ranges::count(*entries, "") > 0)
    reader.fail(key, "a list of one name or more");
  for (const std::string& entry : *entries) {
    if (std::ranges::count(*entries, entry) > 1) {
      throw InputError(R"({}: "{}" is listed twice in "{}")", reader.where(), entry, key);
    }
  }
  return *entries;
}

Exclusion read_exclusion(const Json& json, const std::string& where) {
  ObjectReader reader(json, where);
  Exclusion exclusion{reader.string("suite"), reader.string("model"), reader.string("route")};
  reader.reject_unknown_keys();
  if (!exclusion.suite && !exclusion.model && !exclusion.route) {
    throw InputError(R"({} would leave out every cell; give it a "suite", a "model" or a "route")", where);
  }
  return exclusion;
}

// A whole number, or a string of this form.
std::optional<std::string> read_amount(ObjectReader& reader, std::string_view key, const char* form,
                                       std::string_view expected) {
  constexpr std::size_t kLongest = 100;
  const Json* value = reader.find(key);
  if (value == nullptr) return std::nullopt;
  std::string text = plain_text(*value);
  if (value->is_number() && text.ends_with(".0")) text.resize(text.size() - 2);
  if (text.size() > kLongest || !std::regex_match(text, std::regex(form))) reader.fail(key, expected);
  return text;
}

void refuse_hiding_options(const std::vector<std::string>& arguments, const std::string& where) {
  constexpr auto kRefused = std::to_array<std::string_view>(
      {"--array", "-a", "--clusters", "-M", "--wait", "-W", "--test-only", "--wrap"});
  for (const std::string_view argument : arguments) {
    const std::string_view option = argument.substr(0, argument.starts_with("--") ? argument.find('=') : 2);
    if (std::ranges::count(kRefused, option) == 0) continue;
    throw InputError(
        R"({}: remove {} from "sbatch_arguments"; each cell must be one plain job on this cluster)", where,
        option);
  }
}

// What the object says replaces what `request` holds, but arguments are added.
SlurmRequest read_request(ObjectReader& reader, SlurmRequest request) {
  if (const auto partition = reader.string("partition")) request.partition = partition;
  if (request.partition == "") reader.fail("partition", "a partition's name");
  if (const auto gpus = read_amount(reader, "gpus", R"(([\w.-]+:)?\d+)",
                                    R"(a count, or a type and a count as in "h100:2")")) {
    request.gpus = gpus == "0" ? std::nullopt : gpus;
  }
  if (const auto limit = read_amount(reader, "time_limit", R"((\d+-)?\d+(:\d+){0,2}|UNLIMITED|INFINITE)",
                                     R"(minutes, or a time as in "1:30:00" or "2-00:00")")) {
    request.time_limit = limit;
  }
  if (const auto more = reader.strings("sbatch_arguments")) {
    refuse_hiding_options(*more, reader.where());
    request.sbatch_arguments.insert(request.sbatch_arguments.end(), more->begin(), more->end());
  }
  return request;
}

SlurmSpec read_slurm(ObjectReader& reader) {
  SlurmSpec spec{.request = read_request(reader, {})};
  if (const Json* routes = reader.object("routes")) {
    for (const auto& [route, json] : routes->get_ref<const Json::object_t&>()) {
      ObjectReader route_reader(json, fmt::format("{}: routes: {}", reader.where(), route));
      spec.by_route[route] = read_request(route_reader, spec.request);
      route_reader.reject_unknown_keys();
    }
  }
  spec.poll_interval_s = reader.number("poll_interval_s").value_or(spec.poll_interval_s);
  if (spec.poll_interval_s <= 0 || spec.poll_interval_s > kLongestPollSeconds) {
    reader.fail("poll_interval_s", "a positive number of seconds, at most 3,600");
  }
  return spec;
}

std::optional<SlurmSpec> read_executor(const Json& json, const std::string& where) {
  ObjectReader reader(json, where);
  reader.require("kind");
  std::optional<SlurmSpec> slurm;
  if (reader.choice("kind", kExecutorKinds) == "slurm") slurm = read_slurm(reader);
  reader.reject_unknown_keys();
  return slurm;
}

}  // namespace

Campaign read_campaign_file(const fs::path& file) {
  const std::string origin = file.string();
  const Json json = read_json_file(file);
  ObjectReader reader(json, origin);
  read_format_version(reader, kCampaignFormatVersion);
  Campaign campaign{.file = fs::absolute(file), .name = reader.required_string("name")};
  check_folder_name(campaign.name, origin + ": the campaign's name");
  reader.string("description");
  reader.require("suites");
  campaign.suites = read_axis(reader, "suites");
  campaign.models = read_axis(reader, "models");
  campaign.routes = read_axis(reader, "routes");
  if (const Json* settings = reader.object("settings")) {
    ObjectReader settings_reader(*settings, origin + ": settings");
    campaign.settings = read_settings(settings_reader, campaign.file.parent_path());
    settings_reader.reject_unknown_keys();
    if (campaign.settings.model && !campaign.models.empty()) {
      throw InputError(R"({}: there are both "models" and a "model" in "settings"; keep one)", origin);
    }
  }
  if (const Json* exclude = reader.array("exclude")) {
    for (const Json& item : *exclude) {
      campaign.exclude.push_back(
          read_exclusion(item, fmt::format("{}: exclude[{}]", origin, campaign.exclude.size())));
    }
  }
  if (const Json* executor = reader.object("executor")) {
    campaign.slurm = read_executor(*executor, origin + ": executor");
  }
  reader.reject_unknown_keys();
  return campaign;
}

}  // namespace assay
