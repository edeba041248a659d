// Cases and examples from JSON, wherever they are written.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness/base/object_reader.h"
#include "harness/suite/suite.h"

namespace assay {

// The "examples" key of a suite or a case, or null if there is none.
SharedExamples read_examples(ObjectReader& reader);

// Collects a suite's cases. Every failure is an InputError that says where the case is.
class CaseReader {
 public:
  // `outline` is the suite without its cases, and must outlive the reader.
  explicit CaseReader(const Suite& outline);

  // The paths of the case's media are relative to `folder`.
  void add(const Json& json, const std::string& where, const std::filesystem::path& folder = {});
  // A case with the suite's schema and examples. The caller keeps such ids distinct.
  void add_plain(std::string id, std::string context, Json expected);
  void add_json_lines(const std::filesystem::path& file, std::string_view bytes);

  std::vector<Case> take() { return std::move(cases_); }

 private:
  SharedSchema share(const Json& schema);
  std::string read_id(ObjectReader& reader);

  const Suite* outline_;
  std::unordered_map<std::string, SharedSchema> schema_by_text_;
  std::unordered_map<std::string, std::string> place_by_id_;
  std::vector<Case> cases_;
};

}  // namespace assay
