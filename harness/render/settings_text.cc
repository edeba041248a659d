#include "harness/render/settings_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "harness/base/strings.h"

namespace assay {

std::string settings_text(const RunRecord& record, std::initializer_list<std::string_view> left_out,
                          std::string_view server_note) {
  if (!has_model(record)) return "no model";
  std::vector<std::string> parts;
  if (is_served(record)) {
    parts.push_back(record.route.kind + " server");
    if (!server_note.empty()) parts.emplace_back(server_note);
    if (!record.load) parts.push_back(concurrency_text(record.settings));
  }
  if (record.load) parts.emplace_back("under load");
  for (const SettingValue& setting : list_settings(record.settings)) {
    const auto& [spec, value] = setting;
    if (!setting.is_shown() || value == false || (spec.server_chooses && is_served(record)) ||
        std::ranges::count(left_out, spec.key) > 0) {
      continue;
    }
    parts.push_back(value.is_number() ? counted(value.get<std::size_t>(), spec.words)
                                      : replace_all(spec.words, "{}", plain_text(value)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string concurrency_text(const RunSettings& settings) {
  return counted(static_cast<std::size_t>(settings.concurrency), "request") + " at a time";
}

std::string source_text(const Source& source) {
  if (!source.commit) return "no commit recorded";
  return fmt::format("commit {:.12}{}", *source.commit, source.differs_from_commit == true ? ", edited" : "");
}

std::string model_text(const RunRecord& record) {
  const std::string_view replied = record.route.detail(kReplyModelDetail);
  if (record.route.takes_ids || replied.empty() || replied == record.model.name) return record.model.name;
  return fmt::format("{}, which answers as {}", record.model.name, replied);
}

}  // namespace assay
