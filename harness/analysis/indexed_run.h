// A run's measured rows by method and case, and how each case counts. Nothing here depends on the rows'
// order.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "harness/record/run.h"
#include "harness/suite/answer_key.h"

namespace assay {

using RowRefs = std::vector<const Row*>;

// Points into the run. Every `item` must be one of its suite's own cases.
class IndexedRun {
 public:
  explicit IndexedRun(const Run& run);

  const Run& run() const { return *run_; }
  std::span<const Case> cases() const { return run_->suite.cases; }

  // By repeat, without warm-ups. `method` is one of the suite's.
  const RowRefs& rows(std::string_view method, const Case& item) const;

  // Cases with the same text, schema and media are one piece of evidence, and share this number: the place
  // of the first of them.
  std::size_t unit_of(const Case& item) const { return units_[place_of(item)]; }
  std::size_t count_units() const { return unit_count_; }

  // Whether the case has a label, and its prompt shows its own text, or a near copy, as a worked example.
  bool is_own_example(const Case& item) const { return own_examples_[place_of(item)]; }

  // Whether the case enters the accuracies.
  bool is_graded(const Case& item) const { return !item.expected.empty() && !is_own_example(item); }

  const AnswerKey& key() const { return key_; }

  // Whether answers are more than a few closed questions or one free one, so that their leaves tell
  // something.
  bool extracts() const { return extracts_; }

  // The set is the suite's "multi_label", or else all its fields, if they are several and all booleans.
  bool has_label_set() const { return !label_set_.empty(); }
  bool is_in_label_set(std::string_view field) const { return label_set_.contains(field); }

 private:
  std::size_t place_of(const Case& item) const { return static_cast<std::size_t>(&item - cases().data()); }
  void find_units();
  void find_own_examples();
  void sort_rows();
  void find_kind_of_answers();

  const Run* run_;
  AnswerKey key_;
  bool extracts_ = false;
  std::unordered_set<std::string_view> label_set_;
  std::vector<std::size_t> units_;
  std::size_t unit_count_ = 0;
  std::vector<bool> own_examples_;
  std::map<std::string, std::vector<RowRefs>, std::less<>> rows_;  // by method, then by the case's place
};

struct MethodOfRun {
  const IndexedRun* index = nullptr;
  std::string method;

  const Run& run() const { return index->run(); }
  const RowRefs& rows(const Case& item) const { return index->rows(method, item); }
};

// One question, as the two sides of a comparison have it.
struct SharedCase {
  const Case* a = nullptr;
  const Case* b = nullptr;
};

// Each case with itself, for two methods of one run.
std::vector<SharedCase> shared_within_run(std::span<const Case> cases);

}  // namespace assay
