#include "harness/suite/suite_file.h"

#include <algorithm>
#include <iterator>
#include <limits>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/gzip.h"
#include "harness/base/limits.h"
#include "harness/provenance/sha256.h"
#include "harness/suite/case_media.h"
#include "harness/suite/case_reader.h"
#include "harness/suite/case_table.h"
#include "harness/suite/default_wording.h"
#include "harness/suite/frozen.h"
#include "harness/suite/generator.h"
#include "harness/suite/grading_check.h"
#include "harness/suite/pool_key.h"
#include "harness/suite/settings.h"
#include "harness/suite/suite.h"
#include "harness/table/file_kinds.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 2> kWarmupScopes = {"case", "run"};

// Everything but the cases.
Suite read_outline(ObjectReader& reader, const fs::path& file) {
  read_format_version(reader, kSuiteFormatVersion);
  Suite suite;
  suite.file = file;
  suite.name = reader.string("name").value_or((file.extension() == ".gz" ? file.stem() : file).stem());
  check_folder_name(suite.name, reader.where() + ": the suite's name");
  suite.description = reader.string("description").value_or("");
  suite.instruction = reader.string("instruction").value_or(suite.instruction);
  if (const Json* schema = reader.find("schema")) suite.schema = std::make_shared<const Json>(*schema);
  if (SharedExamples examples = read_examples(reader)) suite.examples = std::move(examples);
  suite.seed = static_cast<std::uint64_t>(
      reader.integer("seed", 0, std::numeric_limits<std::int64_t>::max()).value_or(suite.seed));
  suite.max_new_tokens =
      static_cast<int>(reader.integer("max_new_tokens", 1, kMaxNewTokens).value_or(suite.max_new_tokens));
  suite.prefill = reader.string("prefill").value_or(suite.prefill);
  suite.warm_every_case = reader.choice("warmup_scope", kWarmupScopes) != "run";
  suite.report_by_case = reader.boolean("report_by_case").value_or(false);
  if (const Json* grading = reader.object("grading"))
    suite.grading = read_grading_rules(*grading, reader.where() + ": grading");
  suite.multi_label = reader.strings("multi_label").value_or(suite.multi_label);
  suite.nearest_examples =
      static_cast<std::size_t>(reader.integer("nearest_examples", 0, kMaxNearestExamples).value_or(0));
  suite.settings = read_settings(reader, file.parent_path());
  suite.frozen = read_freezing(reader);
  return suite;
}

// `table` is null if the suite has no such key. Returns what add_table does.
std::string add_cases_file(const fs::path& file, const Json* table, const std::string& origin, Suite& suite,
                           CaseReader& cases) {
  std::string bytes = read_data_file(file);
  if (table == nullptr && holds_written_cases(file, bytes, suite.schema.get())) {
    cases.add_json_lines(file, bytes);
    return "";
  }
  if (suite.frozen) throw InputError(R"({}: a table holds no token ids, so leave out "frozen")", origin);
  if (!suite.schema) throw InputError("{}: a suite whose cases are a table needs a \"schema\"", origin);
  const TableOptions options =
      table != nullptr ? read_table_options(*table, origin + ": table", suite) : TableOptions{};
  suite.text_columns = options.layout.text_columns;
  if (suite.multi_label.empty()) suite.multi_label = listed_fields(options.layout, *suite.schema);
  return add_table(file, std::move(bytes), *suite.schema, cases, options);
}

void check_multi_label(const Suite& suite, const std::string& origin) {
  for (const std::string& name : suite.multi_label) {
    const auto has_it = [&](const Case& item) { return json_member(item.expected, name).is_boolean(); };
    if (std::ranges::any_of(suite.cases, has_it)) continue;
    throw InputError(R"({}: "multi_label" names "{}", which no case expects to be true or false)", origin,
                     name);
  }
}

// A field that is ignored whole is graded no more than one that is not expected.
void drop_ignored_fields(Suite& suite) {
  if (std::ranges::none_of(suite.grading.rules, &GradingRule::ignored)) return;
  const RulePlace answer(suite.grading);
  for (Case& item : suite.cases) {
    Json kept = Json::object();
    for (auto& [name, value] : item.expected.get_ref<Json::object_t&>()) {
      if (!answer.inside(name).is_ignored()) kept[name] = std::move(value);
    }
    item.expected = std::move(kept);
  }
}

// `file` is empty for a suite that may not refer to other files.
Suite read_suite(const Json& json, const std::string& origin, const fs::path& file) {
  ObjectReader reader(json, origin);
  Suite suite = read_outline(reader, file);
  const bool has_cases = reader.find("cases") != nullptr;
  const Json* recipe = file.empty() ? nullptr : reader.object("generator");
  const Json* record = reader.object("generated_from");
  const Json* table = file.empty() ? nullptr : reader.object("table");
  // A frozen suite's ids were made with the wording that it has.
  const GivenWording given{.instruction = suite.frozen || reader.find("instruction") != nullptr,
                           .prefill = suite.frozen || reader.find("prefill") != nullptr};
  reader.find("pool");
  reader.reject_unknown_keys();
  read_pool_key(json, origin, file, suite);
  if (table != nullptr && !(has_cases && json.at("cases").is_string())) {
    throw InputError(R"({}: "table" says how to read a table, so "cases" must be the path of one)", origin);
  }

  if (recipe != nullptr) {
    if (has_cases || suite.frozen || record != nullptr) {
      throw InputError(R"({}: a "generator" makes the cases, so leave out "{}")", origin,
                       has_cases ? "cases" : (suite.frozen ? "frozen" : "generated_from"));
    }
    if (!suite.schema) throw InputError(R"({}: a suite with a "generator" needs a "schema")", origin);
    suite.generator =
        std::make_shared<const Generator>(read_generator(*recipe, origin + ": generator", suite.seed, false));
    fit_default_wording(suite, given);
    return suite;
  }
  if (record != nullptr) {
    suite.generator = std::make_shared<const Generator>(
        read_generator(*record, origin + ": generated_from", suite.seed, true));
  }

  CaseReader cases(suite);
  std::string system_prompt;
  const Json& listed = reader.require("cases");
  if (listed.is_array()) {
    check_case_count(listed.size(), origin);
    for (std::size_t i = 0; i < listed.size(); ++i)
      cases.add(listed[i], fmt::format("{}: cases[{}]", origin, i), file.parent_path());
  } else if (listed.is_string() && !file.empty()) {
    system_prompt =
        add_cases_file(file.parent_path() / listed.get<std::string>(), table, origin, suite, cases);
  } else {
    reader.fail("cases", file.empty() ? "a list" : "a list, or the path of a file of cases");
  }
  suite.cases = cases.take();
  if (suite.cases.empty()) throw InputError("{}: the suite has no cases", origin);
  if (!file.empty()) {
    check_grading(suite, origin + ": grading");
    check_multi_label(suite, origin);
  }
  drop_ignored_fields(suite);
  fit_default_wording(suite, given);
  if (!given.instruction && !system_prompt.empty()) suite.instruction.insert(0, system_prompt + "\n");
  return suite;
}

Json case_to_json(const Case& item, const Suite& suite) {
  Json json = {{"id", item.id}, {"context", item.context}};
  if (!item.media.empty()) json["media"] = media_sources_to_json(item.media);
  if (item.instruction) json["instruction"] = *item.instruction;
  if (item.prefill) json["prefill"] = *item.prefill;
  if (item.schema != suite.schema) json["schema"] = *item.schema;
  if (item.examples != suite.examples) json["examples"] = *item.examples;
  if (!item.nearest.empty()) json["nearest_examples"] = nearest_numbers(suite, item);
  if (!item.expected.empty()) json["expected"] = item.expected;
  if (!item.tags.empty()) json["tags"] = item.tags;
  if (item.frozen) json.update(frozen_input_to_json(suite, item));
  return json;
}

}  // namespace

std::string read_suite_text(const fs::path& file) {
  std::string text = read_text_file(file);
  return is_gzip(text) ? gunzip(text, file.string(), kMaxStreamBytes) : std::move(text);
}

Suite read_suite_file(const fs::path& file) {
  const std::string origin = file.string();
  return read_suite(parse_json(read_suite_text(file), origin), origin, file);
}

Suite read_inlined_suite(const Json& json, const std::string& origin) { return read_suite(json, origin, {}); }

Json suite_to_json(const Suite& suite) {
  Json json = {{"format_version", kSuiteFormatVersion}, {"name", suite.name}};
  if (!suite.description.empty()) json["description"] = suite.description;
  Settings chosen = suite.settings;
  chosen.methods = suite.methods();
  chosen.candidate_encoding = suite.candidate_encoding();
  chosen.warmups = chosen.repeats = std::nullopt;  // these two have their place around "warmup_scope"
  json.update(choices_to_json(chosen));
  json["warmups"] = suite.warmups();
  json["warmup_scope"] = suite.warm_every_case ? "case" : "run";
  json["repeats"] = suite.repeats();
  json["seed"] = suite.seed;
  json["max_new_tokens"] = suite.max_new_tokens;
  json["prefill"] = suite.prefill;
  json["report_by_case"] = suite.report_by_case;
  json["instruction"] = suite.instruction;
  if (suite.schema) json["schema"] = *suite.schema;
  if (!suite.grading.rules.empty()) json["grading"] = suite.grading.written;
  if (!suite.multi_label.empty()) json["multi_label"] = suite.multi_label;
  json["examples"] = *suite.examples;
  if (suite.pool && suite.nearest_examples > 0) json["nearest_examples"] = suite.nearest_examples;
  if (suite.pool) json["pool"] = pool_to_json(suite);
  if (suite.generator) {
    json[suite.cases.empty() ? "generator" : "generated_from"] = generator_to_json(*suite.generator);
    if (suite.cases.empty()) return json;
  }
  if (suite.frozen) json["frozen"] = *suite.frozen;
  Json& cases = json["cases"] = Json::array();
  for (const Case& item : suite.cases) cases.push_back(case_to_json(item, suite));
  return json;
}

std::string suite_to_text(const Suite& suite) {
  // No string holds a raw newline, so after "cases" this can only be a key of a case.
  constexpr std::string_view kIds = "\n      \"input_ids\": [";
  const std::string indented = dump_indented(suite_to_json(suite)) + '\n';
  const std::string_view all = indented;
  std::string text;
  std::size_t done = 0;
  for (std::size_t at = all.find(kIds, all.find("\n  \"cases\": [")); at != std::string_view::npos;
       at = all.find(kIds, done)) {
    at += kIds.size();
    text += all.substr(done, at - done);
    done = all.find(']', at);
    std::ranges::copy_if(all.substr(at, done - at), std::back_inserter(text),
                         [](char c) { return c != ' ' && c != '\n'; });
  }
  return text += all.substr(done);
}

std::string questions_sha256(const Suite& suite) {
  std::string text = dump_compact({suite.instruction, suite.prefill, suite.max_new_tokens});
  if (!suite.grading.rules.empty() || !suite.multi_label.empty())
    text += dump_compact(Json::array({suite.grading.written, suite.multi_label}));
  if (suite.pool && suite.nearest_examples > 0)
    text += fmt::format("{} {}", suite.nearest_examples, suite.pool->sha256);
  // Shared parts are hashed once, or a large suite would repeat its schema for every case.
  std::map<const void*, std::string> hash_by_address;
  const auto hash_once = [&](const auto& shared) -> const std::string& {
    std::string& hash = hash_by_address[shared.get()];
    if (hash.empty()) hash = sha256(dump_compact(*shared));
    return hash;
  };
  for (const Case& item : suite.cases) {
    text += dump_compact(Json::array(
        {item.id, item.context, item.expected, hash_once(item.schema), hash_once(item.examples)}));
    text += media_key(item);
    if (item.instruction || item.prefill) {
      text += dump_compact(Json::array({suite.instruction_for(item), suite.prefill_for(item)}));
    }
  }
  return sha256(text);
}

}  // namespace assay
