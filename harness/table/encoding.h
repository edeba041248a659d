// A file's bytes as UTF-8, whatever encoding it was saved in.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay {

struct DecodedText {
  std::string text;      // without a byte-order mark
  std::string encoding;  // as the WHATWG Encoding Standard names it: "UTF-8", "windows-1250"
  bool is_guess = false;
};

// `label` is any of that standard's labels; without one, a code page is guessed. A byte-order mark or sound
// UTF-8 overrules it, since a file may have been saved again. Throws an InputError that starts with `origin`
// for an unknown label, binary data, and bytes that the encoding does not have.
DecodedText decode_text(std::string_view bytes, const std::optional<std::string>& label,
                        std::string_view origin);

}  // namespace assay
