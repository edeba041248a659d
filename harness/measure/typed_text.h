// Texts for `decide` from the command line or standard input.
#pragma once

#include <optional>
#include <string>

#include "harness/base/observer.h"

namespace assay {

// `argument`, or standard input if that is absent or "-". Throws InputError unless it is UTF-8 with something
// in it.
std::string read_typed_text(const std::optional<std::string>& argument, Observer& observer);

// Standard input, a line as soon as it is there. It gives way to Ctrl-C.
class InputLines {
 public:
  // Without its line end; nothing after the last. A line past the limit for a prompt is cut just beyond it.
  std::optional<std::string> next();

 private:
  std::string pending_;
};

// The line itself, or the text of a line such as {"text": "one\ntwo"}. Throws as read_typed_text does.
std::string text_in_line(const std::string& line);

}  // namespace assay
