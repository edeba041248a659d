#include "harness/analysis/indexed_run.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "harness/suite/case_media.h"
#include "harness/table/near_copy.h"

namespace assay {

IndexedRun::IndexedRun(const Run& run) : run_(&run), key_(run.suite) {
  find_units();
  find_own_examples();
  sort_rows();
  find_kind_of_answers();
}

const RowRefs& IndexedRun::rows(std::string_view method, const Case& item) const {
  return rows_.find(method)->second[place_of(item)];
}

void IndexedRun::find_units() {
  using Question = std::tuple<std::string_view, const Json*, std::string>;
  const auto hash = [](const Question& question) {
    const auto& [context, schema, media] = question;
    return std::hash<std::string_view>()(context) ^ std::hash<const Json*>()(schema) ^
           std::hash<std::string>()(media);
  };
  std::unordered_map<Question, std::size_t, decltype(hash)> firsts(cases().size(), hash);
  units_.reserve(cases().size());
  for (const Case& item : cases()) {
    const Question question{item.context, item.schema.get(), media_key(item)};
    units_.push_back(firsts.try_emplace(question, place_of(item)).first->second);
  }
  unit_count_ = firsts.size();
}

void IndexedRun::find_own_examples() {
  std::unordered_map<const void*, std::unordered_set<std::string>> keys_by_examples;
  own_examples_.resize(cases().size());
  for (const Case& item : cases()) {
    // An example has no media, so it does not give away the answer to a case that has.
    if (item.expected.empty() || !item.media.empty() || !item.examples || item.examples->empty()) continue;
    std::unordered_set<std::string>& keys = keys_by_examples[item.examples.get()];
    if (keys.empty()) {
      for (const Example& example : *item.examples) keys.insert(near_copy_key(example.context));
    }
    own_examples_[place_of(item)] = keys.contains(near_copy_key(item.context));
  }
}

void IndexedRun::sort_rows() {
  std::unordered_map<std::string_view, std::size_t> places(cases().size());
  for (const Case& item : cases()) places.emplace(item.id, place_of(item));
  for (const std::string& method : run_->suite.methods()) rows_[method].resize(cases().size());
  for (const Row& row : run_->rows) {
    const auto method = rows_.find(row.method);
    const auto place = places.find(row.case_id);
    // The audit reports a row of another method or case.
    if (!row.warmup && method != rows_.end() && place != places.end())
      method->second[place->second].push_back(&row);
  }
  for (auto& [method, by_case] : rows_) {
    for (RowRefs& repeats : by_case) {
      if (!std::ranges::is_sorted(repeats, {}, &Row::repeat))
        std::ranges::stable_sort(repeats, {}, &Row::repeat);
    }
  }
}

void IndexedRun::find_kind_of_answers() {
  std::unordered_set<const Json*> seen;
  bool has_only_flags = true;
  for (const Case& item : cases()) {
    if (item.expected.empty()) continue;
    const bool is_several = item.expected.size() > 1;
    has_only_flags = has_only_flags && is_several && std::ranges::all_of(item.expected, &Json::is_boolean);
    extracts_ = extracts_ || std::ranges::any_of(item.expected, &Json::is_structured) ||
                (is_several && seen.insert(item.schema.get()).second && closed_fields(*item.schema).empty());
  }
  const std::vector<std::string>& named = run_->suite.multi_label;
  label_set_.insert(named.begin(), named.end());
  if (!named.empty() || !has_only_flags) return;
  for (const Case& item : cases()) {
    for (const auto& member : item.expected.get_ref<const Json::object_t&>()) label_set_.insert(member.first);
  }
}

std::vector<SharedCase> shared_within_run(std::span<const Case> cases) {
  std::vector<SharedCase> shared;
  shared.reserve(cases.size());
  for (const Case& item : cases) shared.push_back({&item, &item});
  return shared;
}

}  // namespace assay
