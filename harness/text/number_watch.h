// JSON's grammar has numbers of any size, and the grader reads only those that fit a double.
#pragma once

#include <string>
#include <string_view>

namespace assay {

// Follows a JSON text as it is written.
class NumberWatch {
 public:
  // What `word` would add to a number, if that holds a digit; otherwise nothing.
  static std::string_view numeric_start(std::string_view word);

  void append(std::string_view text);

  // Whether a numeric_start, written next, would take a number past the largest double.
  bool would_overflow(std::string_view start) const;

 private:
  bool in_string_ = false;
  bool is_escaped_ = false;
  std::string number_;
};

}  // namespace assay
