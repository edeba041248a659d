#include "harness/record/run_record.h"

#include <algorithm>
#include <cstdlib>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/object_reader.h"
#include "harness/suite/suite_file.h"

namespace assay {

// The JSON library finds these by the namespace of their types.
// NOLINTBEGIN(misc-use-anonymous-namespace,misc-use-internal-linkage)
static void to_json(Json& json, const FatalRequest& request) {
  json = {{"case", request.case_id}, {"method", request.method}};
}

static void from_json(const Json& json, FatalRequest& request) {
  json.at("case").get_to(request.case_id);
  json.at("method").get_to(request.method);
}

static void to_json(Json& json, const SuiteRecord& suite) {
  json = {{"name", suite.name},
          {"sha256", suite.sha256},
          {"cases", suite.cases},
          {"repeats", suite.repeats},
          {"warmups", suite.warmups}};
  if (suite.shipped) json["shipped"] = *suite.shipped;
}

static void from_json(const Json& json, SuiteRecord& suite) {
  json.at("name").get_to(suite.name);
  json.at("sha256").get_to(suite.sha256);
  json.at("cases").get_to(suite.cases);
  json.at("repeats").get_to(suite.repeats);
  json.at("warmups").get_to(suite.warmups);
  suite.shipped = json.value("shipped", suite.shipped);
}

ASSAY_JSON_STRUCT(ModelRecord, name, revision, architecture, context_length, weights, files, tokenizer_sha256,
                  template_sha256, template_date, end_tokens)
ASSAY_JSON_STRUCT(Price, input, output)
ASSAY_JSON_STRUCT(RouteRecord, name, kind, timed_by, takes_ids, price, definition, details, warnings)
ASSAY_JSON_STRUCT(ProgramRecord, software, source)
ASSAY_JSON_STRUCT(Supersession, runs, reason)
ASSAY_JSON_STRUCT(LoadLevel, method, rate, ended_by, requests)
ASSAY_JSON_STRUCT(LoadRecord, rates, duration_s, budget_ms, most_in_flight, levels)

template <typename AnySitting, typename Visit>
static void for_each_key(AnySitting& sitting, const Visit& visit) {
  visit("started_at", sitting.started_at);
  visit("arguments", sitting.arguments);
  visit("load_average", sitting.load_average);
  visit("device_checks", sitting.device_checks);
  visit("stopped_by", sitting.stopped_by);
  visit("server_stop", sitting.server_stop);
  visit("fatal_request", sitting.fatal_request);
  visit("suspects", sitting.suspects);
  visit("peak_memory", sitting.peak_memory);
}

static void to_json(Json& json, const Sitting& sitting) {
  for_each_key(sitting, [&](const char* key, const auto& member) { json[key] = member; });
  if (sitting.suspects.empty()) json.erase("suspects");
  if (!sitting.peak_memory) json.erase("peak_memory");
}

static void from_json(const Json& json, Sitting& sitting) {
  for_each_key(sitting, [&](const char* key, auto& member) { member = json.value(key, member); });
}
// NOLINTEND(misc-use-anonymous-namespace,misc-use-internal-linkage)

namespace {

// Calls `visit` with each key of run.json and its member, in the file's order.
template <typename Record, typename Visit>
void for_each_member(Record& record, const Visit& visit) {
  visit("format_version", record.format_version);
  visit("assay_version", record.assay_version);
  visit("name", record.name);
  visit("label", record.label);
  visit("final", record.is_final);
  visit("supersedes", record.supersedes);
  visit("suite", record.suite);
  visit("settings", record.settings);
  visit("model", record.model);
  visit("route", record.route);
  visit("hardware", record.hardware);
  visit("sittings", record.sittings);
  visit("harness", record.harness);
  visit("runner", record.runner);
  visit("load", record.load);
}

bool is_within_limits(const LoadRecord& load, const std::vector<std::string>& methods) {
  const auto is_a_rate = [](double rate) { return rate >= kLeastRate && rate <= kMostRate; };
  const auto is_a_level = [&](const LoadLevel& level) {
    return is_a_rate(level.rate) && std::ranges::count(methods, level.method) > 0;
  };
  return load.duration_s > 0 && load.duration_s <= kLongestLevelSeconds && load.most_in_flight >= 1 &&
         load.most_in_flight <= kMaxConcurrency && (load.budget_ms || !load.rates.empty()) &&
         std::ranges::all_of(load.rates, is_a_rate) && std::ranges::all_of(load.levels, is_a_level);
}

}  // namespace

std::optional<std::string> gpu_in_use(const RunRecord& record) {
  const std::vector<Gpu>& gpus = record.hardware.gpus;
  const std::string& device = record.settings.device;
  if (device == "cpu" || !record.runner || gpus.empty()) return std::nullopt;
  const std::size_t index = device.starts_with("cuda:") ? std::strtoul(device.c_str() + 5, nullptr, 10) : 0;
  return gpus[std::min(index, gpus.size() - 1)].name;
}

Json record_to_json(const RunRecord& record) {
  Json json;
  for_each_member(record, [&](const char* key, const auto& member) { json[key] = member; });
  if (!record.load) json.erase("load");
  return json;
}

RunRecord read_record(Json json, const std::string& origin) {
  ObjectReader reader(json, origin);
  read_format_version(reader, kRunFormatVersion);
  // Version 1 has neither key, and had one kind that takes no ids.
  if (Json& route = json["route"]; route.is_object()) {
    route.emplace("takes_ids", json_member(route, "kind") != "chat");
    route.emplace("price", nullptr);
  }
  json.emplace("load", nullptr);
  RunRecord record;
  for_each_member(record, [&](const char* key, auto& member) {
    try {
      json.at(key).get_to(member);
    } catch (const Json::exception& error) {
      throw InputError("{}: \"{}\" is malformed: {}", origin, key, error.what());
    }
  });
  if (record.sittings.empty()) throw InputError("{}: the run has no sitting", origin);
  if (const int concurrency = record.settings.concurrency; concurrency < 1 || concurrency > kMaxConcurrency)
    throw InputError("{}: the concurrency must be from 1 to {}, not {}", origin, kMaxConcurrency,
                     concurrency);
  if (record.load && !is_within_limits(*record.load, record.settings.methods))
    throw InputError("{}: \"load\" holds a rate, a duration, a concurrency or a method that cannot be",
                     origin);
  return record;
}

}  // namespace assay
