// Which quotes of delimited text enclose a cell, and which are part of it. A spreadsheet encloses cells,
// while a script or a person often writes each text as it is, and a text may start with a quote.
#pragma once

#include <string>
#include <string_view>

namespace assay {

// Stands for a quote that starts a cell and is part of it. UTF-8 never holds this byte.
inline constexpr char kOwnQuote = '\xFF';

// Afterwards each quote that starts a cell of `text` encloses it by the rules of RFC 4180. The size does not
// change. Throws an InputError that starts with `origin`, and names the row, where it cannot tell.
void settle_quotes(std::string& text, char separator, std::string_view origin);

}  // namespace assay
