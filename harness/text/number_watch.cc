#include "harness/text/number_watch.h"

#include <cmath>
#include <cstdlib>
#include <limits>

#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr std::string_view kNumberCharacters = "0123456789+-.eE";

}  // namespace

std::string_view NumberWatch::numeric_start(std::string_view word) {
  const std::string_view start = word.substr(0, word.find_first_not_of(kNumberCharacters));
  return start.find_first_of("0123456789") == kNowhere ? std::string_view() : start;
}

void NumberWatch::append(std::string_view text) {
  for (const char c : text) {
    if (c == '"' && !is_escaped_) in_string_ = !in_string_;
    is_escaped_ = c == '\\' && !is_escaped_;
    if (!in_string_ && kNumberCharacters.find(c) != kNowhere) {
      number_ += c;
    } else {
      number_.clear();
    }
  }
}

bool NumberWatch::would_overflow(std::string_view start) const {
  const bool has_exponent = number_.find_first_of("eE") != kNowhere || start.find_first_of("eE") != kNowhere;
  const bool is_long = number_.size() + start.size() > std::numeric_limits<double>::max_exponent10;
  if (in_string_ || !(has_exponent || is_long)) return false;
  return std::isinf(std::strtod((number_ + std::string(start)).c_str(), nullptr));
}

}  // namespace assay
