#include "harness/table/encoding.h"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/table/cells.h"
#include "harness/text/bridge/table.h"

namespace assay {
namespace {

namespace utf = boost::locale::utf;

constexpr std::string_view kUtf8 = "UTF-8";
constexpr std::size_t kBytesToGuessFrom = 1024 * 1024UL;

struct Reading {
  DecodedText decoded;
  bool is_damaged = false;
};

Reading read_as(std::string_view bytes, std::string_view label, std::string_view origin) {
  Reading reading;
  std::string error;
  if (!assay_text_decode(bridge::bytes(bytes), bridge::bytes(label), bridge::into(reading.decoded.text),
                         bridge::into(reading.decoded.encoding), &reading.is_damaged, bridge::into(error))) {
    throw InputError(R"({}: "{}" is not a known encoding; name one such as UTF-8, windows-1250 or macintosh)",
                     origin, abbreviate(label, 40));
  }
  return reading;
}

[[noreturn]] void refuse_bytes(std::string_view before, std::string_view origin, std::string_view fault) {
  throw InputError(
      R"({}: line {}: {}; save the file in UTF-8, or name its encoding with --encoding or "table": )"
      R"({{"encoding": ...}})",
      origin, 1 + std::ranges::count(before, '\n'), fault);
}

bool starts_as_text(std::string_view text) { return text.substr(0, 16).find('\0') == std::string_view::npos; }

std::size_t find_ascii(std::string_view bytes, std::size_t from, bool wanted) {
  while (from < bytes.size() && is_ascii(bytes[from]) != wanted) ++from;
  return from;
}

bool is_utf8(std::string_view bytes) {
  for (std::string_view::const_iterator next = bytes.begin(); next != bytes.end();) {
    const utf::code_point code = utf::utf_traits<char>::decode(next, bytes.end());
    if (code == utf::illegal || code == utf::incomplete) return false;
  }
  return true;
}

// One damaged byte would have a whole file of UTF-8 taken for a code page, which spells UTF-8 only by rare
// chance.
void refuse_mixture(std::string_view bytes, std::string_view origin) {
  std::size_t sound = 0;
  std::size_t strays = 0;
  std::size_t first_stray = 0;
  for (std::size_t at = find_ascii(bytes, 0, false); at < bytes.size();) {
    const std::size_t end = find_ascii(bytes, at, true);
    if (is_utf8(bytes.substr(at, end - at))) {
      ++sound;
    } else if (strays++ == 0) {
      first_stray = at;
    }
    at = find_ascii(bytes, end, false);
  }
  if (sound * 10 > strays)
    refuse_bytes(bytes.substr(0, first_stray), origin, "the text mixes UTF-8 with another encoding");
}

// The detector is slow, but passes quickly over the ASCII that a text starts with.
std::string guess_code_page(std::string_view bytes) {
  std::string name;
  assay_encoding_guess(bridge::bytes(bytes.substr(0, find_ascii(bytes, 0, false) + kBytesToGuessFrom)),
                       bridge::into(name));
  return name;
}

}  // namespace

DecodedText decode_text(std::string_view bytes, const std::optional<std::string>& label,
                        std::string_view origin) {
  const std::string named = label ? read_as("", *label, origin).decoded.encoding : "";
  Reading reading = read_as(bytes, kUtf8, origin);
  const bool has_mark =
      reading.decoded.encoding != kUtf8 || without_byte_order_mark(bytes).size() < bytes.size();
  const bool is_sound = !reading.is_damaged && starts_as_text(bytes);
  const bool fits_any_code_page = std::ranges::all_of(bytes, is_ascii) && !named.starts_with("UTF-16");
  if (label && !has_mark && (!is_sound || fits_any_code_page)) {
    reading = read_as(bytes, named, origin);
  } else if (!has_mark && reading.is_damaged && starts_as_text(bytes)) {
    refuse_mixture(bytes, origin);
    reading = read_as(bytes, guess_code_page(bytes), origin);
    reading.decoded.is_guess = true;
  }

  const std::string_view text = reading.decoded.text;
  if (!starts_as_text(text))
    refuse_bytes("", origin, "this is not text, or it is UTF-32, or UTF-16 without a byte-order mark");
  if (reading.is_damaged)
    refuse_bytes(text.substr(0, text.find("\uFFFD")), origin, "the text is not " + reading.decoded.encoding);
  return std::move(reading.decoded);
}

}  // namespace assay
