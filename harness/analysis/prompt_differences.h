// How two suites ask one question differently, on purpose.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "harness/analysis/indexed_run.h"

namespace assay {

// Many cases share a schema and examples, so it compares each pair of those once. The suites must outlive it.
class PromptComparer {
 public:
  PromptComparer(const Suite& a, const Suite& b) : a_(&a), b_(&b) {}

  // Of "instruction", "examples", "nearest examples", "descriptions", "schema" and "prefill".
  std::vector<std::string> differences(const SharedCase& item);

 private:
  const std::string& schema_difference(const Json& a, const Json& b);
  bool examples_differ(const std::vector<Example>& a, const std::vector<Example>& b);

  const Suite* a_;
  const Suite* b_;
  std::map<std::pair<const void*, const void*>, std::string> by_schemas_;
  std::map<std::pair<const void*, const void*>, bool> by_examples_;
};

}  // namespace assay
