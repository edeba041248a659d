// The drafts of JSON Schema. All code that walks a schema knows only 2020-12, and gets the others translated.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "harness/base/json.h"

namespace assay {

enum class SchemaDraft : std::uint16_t { k4 = 4, k6 = 6, k7 = 7, k2019 = 2019, k2020 = 2020 };

// The one that the root's "$schema" names, or else 2020-12.
SchemaDraft draft_of(const Json& schema);
std::string_view draft_name(SchemaDraft draft);

Json without_draft(Json schema);

// A schema that accepts the same values in draft 2020-12. The original must outlive it, and may be invalid.
class InNewestDraft {
 public:
  explicit InNewestDraft(const Json& schema);

  const Json& operator*() const { return translated_ ? *translated_ : *original_; }

 private:
  const Json* original_;
  std::optional<Json> translated_;
};

}  // namespace assay
