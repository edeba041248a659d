// Cases, and how they are to be asked and measured.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "harness/media/media_source.h"
#include "harness/suite/grading_rules.h"
#include "harness/suite/settings.h"
#include "harness/text/turns.h"

namespace assay {

inline constexpr std::string_view kDefaultInstruction =
    "Read the text and answer with one JSON object that follows this schema, and nothing else.";
inline constexpr std::string_view kDefaultPrefill = "{\n";

// Cases with the same schema text share one object, so its address can key a cache.
using SharedSchema = std::shared_ptr<const Json>;
using SharedExamples = std::shared_ptr<const std::vector<Example>>;

struct Case {
  std::string id;
  std::string context;
  SharedSchema schema;             // never null
  SharedExamples examples;         // never null
  Json expected = Json::object();  // the graded fields; may be empty
  std::map<std::string, std::string> tags;
  std::optional<Prompt> frozen;  // the exact ids, in a frozen suite
  std::vector<MediaSource> media;
  // In place of the suite's.
  std::optional<std::string> instruction;
  std::optional<std::string> prefill;
  std::vector<std::size_t> nearest;  // the pool's rows that it is shown, the nearest last
};

// What made a frozen suite's ids.
struct Freezing {
  std::string model;
  std::string tokenizer_sha256;
  std::string template_sha256;
};
ASSAY_JSON_WRITER(Freezing, model, tokenizer_sha256, template_sha256)

struct Generator;  // in generator.h
struct Pool;       // in pool.h, as is the next
struct PoolSource;

struct Suite {
  std::filesystem::path file;  // that it was read from; never stored
  std::string name;
  std::string description;
  std::string instruction{kDefaultInstruction};
  SharedSchema schema;  // for cases without their own; may be null
  SharedExamples examples = std::make_shared<const std::vector<Example>>();
  std::vector<Case> cases;  // ids are distinct
  std::uint64_t seed = 42;
  int max_new_tokens = 192;
  std::string prefill{kDefaultPrefill};
  bool warm_every_case = true;            // otherwise only the first case is warmed up
  bool report_by_case = false;            // the cases are too unlike to pool
  std::vector<std::string> text_columns;  // that a table names; never stored
  std::size_t nearest_examples = 0;
  std::shared_ptr<const PoolSource> pool_source;
  std::shared_ptr<const Pool> pool;  // once it is read, or as a run recorded it
  GradingRules grading;
  std::vector<std::string> multi_label;  // the boolean fields that together are one set of labels
  // In a run of that format, every schema is in draft 2020-12 and an omitted property is wrong.
  bool is_graded_as_version_1 = false;
  Settings settings;
  std::optional<Freezing> frozen;
  std::shared_ptr<const Generator> generator;  // with one, `cases` is empty until they are generated

  std::string model() const { return settings.model.value_or(default_settings().model); }
  std::vector<std::string> methods() const { return settings.methods.value_or(default_settings().methods); }
  std::string candidate_encoding() const {
    return settings.candidate_encoding.value_or(default_settings().candidate_encoding);
  }
  int repeats() const { return settings.repeats.value_or(default_settings().repeats); }
  int warmups() const { return settings.warmups.value_or(default_settings().warmups); }

  const std::string& instruction_for(const Case& item) const {
    return item.instruction ? *item.instruction : instruction;
  }
  const std::string& prefill_for(const Case& item) const { return item.prefill ? *item.prefill : prefill; }
};

// Keeps the cases that `ids` names (all, if it is empty), in the suite's order, and of those the first
// `limit`. Throws InputError for an id that the suite lacks.
void select_cases(Suite& suite, const std::vector<std::string>& ids, std::optional<int> limit);

// Throws an InputError that starts with `what` unless `name` can be one folder's name on any system.
void check_folder_name(std::string_view name, std::string_view what);

// Both hold a suite to base/limits.h, with an InputError that starts with `where`.
void check_case_count(std::size_t count, std::string_view where);
// For the suite as it is run: flags change its cases, methods and warm-ups.
void check_warmup_count(const Suite& suite, std::string_view where);

}  // namespace assay
