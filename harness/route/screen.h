// Passes what is known to be harmless in a route, and puts $SECRET in place of the rest.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/base/json.h"

namespace assay {

struct Withheld {
  enum class Kind : char {
    kCredential,  // its name or place says so
    kUnknown,
    kFragment,  // a word of a longer text, such as a script
  };
  std::string value;
  Kind kind = Kind::kUnknown;
};

// Each call returns its argument as it may be recorded, and adds what it took out to withheld().
class Screen {
 public:
  // `folder` is where the route's commands run.
  explicit Screen(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // The scheme, host and port stay, the common parts of the path, and the names in the query.
  std::string url(std::string_view address);

  // Only the names stay.
  Json headers(Json object);

  // A request's body or a program's variables: the names stay, and the values of settings.
  Json members(const Json& object) { return member("", object, false); }

  // A program and its arguments. A line for a shell, as the first word or after "-c", is taken word by word.
  std::vector<std::string> command(const std::vector<std::string>& words);

  const std::vector<Withheld>& withheld() const { return withheld_; }

 private:
  struct Place;

  std::string withhold(std::string_view value, Withheld::Kind kind);
  std::string query_pair(std::string_view pair);
  std::string value_of(std::string_view name, std::string_view value);
  Json member(std::string_view name, const Json& value, bool in_credential);
  std::string shell_line(std::string_view line);
  std::string word(std::string_view text, Place& place);

  std::filesystem::path folder_;
  std::vector<Withheld> withheld_;
};

}  // namespace assay
