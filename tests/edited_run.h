// Edits a run as a forger would.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "tests/workspace.h"

namespace assay {

// What a forger does after an edit: every stored hash is brought up to date.
inline void update_hashes(const fs::path& run) {
  std::string summary = read_file(run / "summary.json");
  const Json stored = Json::parse(summary)["sha256"];
  for (const auto& [name, hash] : stored.items()) {
    summary = replace_all(summary, hash.get<std::string>(), digest_file(run / name).sha256);
  }
  write_file_atomically(run / "summary.json", summary);
  std::string list;
  for (const char* name : {"rows.jsonl", "run.json", "suite.json", "summary.json"}) {
    list += fmt::format("{}  {}\n", digest_file(run / name).sha256, name);
  }
  write_file_atomically(run / "SHA256SUMS", list);
}

inline void edit_rows(const fs::path& run, const std::function<void(std::vector<Json>&)>& edit) {
  std::vector<Json> rows = read_rows(run);
  edit(rows);
  std::string text;
  for (const Json& row : rows) text += row.dump() + '\n';
  write_file_atomically(run / "rows.jsonl", text);
}

inline void edit_record(const fs::path& run, const std::function<void(Json&)>& edit) {
  Json record = read_json_file(run / "run.json");
  edit(record);
  write_file_atomically(run / "run.json", record.dump(2));
  update_hashes(run);
}

}  // namespace assay
