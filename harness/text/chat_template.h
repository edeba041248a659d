#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "harness/base/json.h"

struct AssayTemplate;

namespace assay {

// What a chat template is told that today is, so that a prompt is the same on every day.
inline constexpr std::string_view kTemplateDate = "2025-01-01";

// A Jinja template that renders as it does in transformers. Cheap to copy, and safe to share between threads.
class ChatTemplate {
 public:
  // Throws InputError on bad syntax. `origin` starts each message.
  ChatTemplate(std::string_view source, std::string origin);

  // Throws InputError if the template raises an exception, fails or does not end.
  std::string render(const Json& variables) const;

  const std::string& origin() const { return origin_; }

 private:
  std::shared_ptr<AssayTemplate> compiled_;
  std::string origin_;
};

}  // namespace assay
