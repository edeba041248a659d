#include "harness/base/object_reader.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "harness/base/add_once.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

std::string shown(const Json& value) { return abbreviate(dump_spaced(value), 60); }

bool is_int64(const Json& value) {
  if (value.is_number_unsigned()) return std::in_range<std::int64_t>(value.get<std::uint64_t>());
  if (!value.is_number_float()) return value.is_number_integer();
  const auto number = value.get<double>();
  return std::trunc(number) == number && std::abs(number) < 0x1p63;
}

}  // namespace

ObjectReader::ObjectReader(const Json& object, std::string where)
    : object_(&object), where_(std::move(where)) {
  if (!object.is_object()) throw InputError("{}: expected a JSON object, not {}", where_, shown(object));
}

const Json* ObjectReader::find(std::string_view key) {
  known_keys_.emplace_back(key);
  const auto found = object_->find(known_keys_.back());
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

const Json& ObjectReader::require(std::string_view key) {
  if (const Json* value = find(key)) return *value;
  for (const auto& member : object_->items()) {
    if (std::ranges::count(known_keys_, member.key()) == 0 &&
        !suggestion(member.key(), {std::string(key)}).empty()) {
      throw InputError(R"({}: the key "{}" is missing; is "{}" a misspelling?)", where_, key, member.key());
    }
  }
  throw InputError("{}: the key \"{}\" is missing", where_, key);
}

const Json* ObjectReader::find_of_type(std::string_view key, bool (Json::*has_type)() const noexcept,
                                       std::string_view expected) {
  const Json* value = find(key);
  if (value != nullptr && !(value->*has_type)()) fail(key, expected);
  return value;
}

std::optional<std::string> ObjectReader::string(std::string_view key) {
  const Json* value = find_of_type(key, &Json::is_string, "a string");
  return value != nullptr ? std::optional(value->get<std::string>()) : std::nullopt;
}

std::string ObjectReader::required_string(std::string_view key) {
  const Json& value = require(key);
  if (!value.is_string()) fail(key, "a string");
  return value.get<std::string>();
}

std::optional<std::string> ObjectReader::choice(std::string_view key,
                                                std::span<const std::string_view> allowed) {
  std::optional<std::string> value = string(key);
  if (value && std::ranges::find(allowed, *value) == allowed.end()) {
    fail(key, fmt::format("one of {}", fmt::join(allowed, ", ")));
  }
  return value;
}

std::optional<bool> ObjectReader::boolean(std::string_view key) {
  const Json* value = find_of_type(key, &Json::is_boolean, "true or false");
  return value != nullptr ? std::optional(value->get<bool>()) : std::nullopt;
}

std::optional<double> ObjectReader::number(std::string_view key) {
  const Json* value = find_of_type(key, &Json::is_number, "a number");
  return value != nullptr ? std::optional(value->get<double>()) : std::nullopt;
}

std::optional<std::int64_t> ObjectReader::integer(std::string_view key, std::int64_t least,
                                                  std::int64_t most) {
  const Json* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!is_int64(*value) || value->get<std::int64_t>() < least || value->get<std::int64_t>() > most) {
    fail(key, fmt::format("a whole number from {} to {}", least, most));
  }
  return value->get<std::int64_t>();
}

std::optional<std::vector<std::string>> ObjectReader::strings(std::string_view key) {
  const Json* value = find_of_type(key, &Json::is_array, "a list of strings");
  if (value == nullptr) return std::nullopt;
  if (!std::ranges::all_of(*value, [](const Json& item) { return item.is_string(); })) {
    fail(key, "a list of strings");
  }
  return value->get<std::vector<std::string>>();
}

const Json* ObjectReader::array(std::string_view key) { return find_of_type(key, &Json::is_array, "a list"); }

const Json* ObjectReader::object(std::string_view key) {
  return find_of_type(key, &Json::is_object, "an object");
}

void ObjectReader::reject_unknown_keys() const {
  for (const auto& member : object_->items()) {
    if (std::ranges::find(known_keys_, member.key()) != known_keys_.end()) continue;
    std::vector<std::string> known;  // a key may have been read twice
    for (const std::string& key : known_keys_) add_once(known, key);
    throw InputError("{}: unknown key \"{}\"{}", where_, abbreviate(member.key(), 200),
                     suggestion_or_list(member.key(), known));
  }
}

void ObjectReader::fail(std::string_view key, std::string_view expected) const {
  throw InputError("{}: \"{}\" must be {}, not {}", where_, key, expected,
                   shown(object_->value(std::string(key), Json())));
}

int read_format_version(ObjectReader& reader, int newest) {
  const auto version =
      static_cast<int>(reader.integer("format_version", 1, std::numeric_limits<int>::max()).value_or(1));
  if (version > newest) {
    throw InputError("{}: format_version {} is newer than this assay, which reads up to {}; update assay",
                     reader.where(), version, newest);
  }
  return version;
}

}  // namespace assay
