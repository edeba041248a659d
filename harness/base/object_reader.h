// Reads an object from a user's file into typed values, with messages that name the file and the key.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"

namespace assay {

// Every failure is an InputError. A key whose value is null counts as absent. The object must outlive
// the reader.
class ObjectReader {
 public:
  // `where` starts each message, as in "suite.json: cases[3]".
  ObjectReader(const Json& object, std::string where);

  const Json* find(std::string_view key);
  const Json& require(std::string_view key);

  std::optional<std::string> string(std::string_view key);
  std::string required_string(std::string_view key);
  std::optional<std::string> choice(std::string_view key, std::span<const std::string_view> allowed);
  std::optional<bool> boolean(std::string_view key);
  std::optional<double> number(std::string_view key);
  std::optional<std::int64_t> integer(std::string_view key, std::int64_t least, std::int64_t most);
  std::optional<std::vector<std::string>> strings(std::string_view key);
  const Json* array(std::string_view key);
  const Json* object(std::string_view key);

  // Refuses a key that no call above has asked for, and suggests the nearest one that was.
  void reject_unknown_keys() const;

  [[noreturn]] void fail(std::string_view key, std::string_view expected) const;
  const std::string& where() const { return where_; }

 private:
  const Json* find_of_type(std::string_view key, bool (Json::*has_type)() const noexcept,
                           std::string_view expected);

  const Json* object_;
  std::string where_;
  std::vector<std::string> known_keys_;
};

// Throws InputError unless `reader`'s "format_version" is absent or at most `newest`; returns it.
int read_format_version(ObjectReader& reader, int newest);

}  // namespace assay
