#include "harness/base/json.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <unordered_set>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// Lets the builder see how far the parser has read; the library tells that only for its own errors.
struct TrackedIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  TrackedIterator& operator++() {
    *furthest = ++at;
    return *this;
  }
  bool operator==(const TrackedIterator& other) const { return at == other.at; }

  const char* at;
  const char** furthest;
};

// Builds a value from parser events. The library's own builder accepts duplicate keys and any depth.
class StrictBuilder {
 public:
  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) { return open(Json::value_t::array); }
  bool end_array() {
    open_.pop_back();
    return true;
  }

  // Members wait in a plain vector: the ordered map copies every value whenever it grows.
  bool end_object() {
    Container& object = open_.back();
    auto& members = object.value->get_ref<Json::object_t&>();
    members.reserve(object.members.size());
    for (auto& [name, value] : object.members) {
      members.Json::object_t::Container::emplace_back(std::move(name), std::move(value));
    }
    open_.pop_back();
    return true;
  }

  bool key(std::string& name) {
    if (is_duplicate(open_.back(), name)) {
      problem = fmt::format("the key \"{}\" appears twice", abbreviate(name, 200));
      return false;
    }
    open_.back().members.emplace_back(std::move(name), nullptr);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
    const std::string_view what = error.what();
    const std::size_t dash = what.find(" - ");
    problem = dash == std::string_view::npos ? what.substr(what.find("] ") + 2) : what.substr(dash + 3);
    // The library quotes what it last read, which may be the very bytes that are not UTF-8.
    problem = Json::parse(dump_compact(abbreviate(problem, 200))).get<std::string>();
    return false;
  }

  Json root;
  std::string problem;
  bool keeps_items = true;

 private:
  struct Container {
    Json* value;
    std::vector<std::pair<std::string, Json>> members;
    std::unordered_set<std::string> names;  // only for objects too large to scan
  };

  static bool is_duplicate(Container& object, const std::string& name) {
    constexpr std::size_t kScanLimit = 32;
    if (object.members.size() < kScanLimit) {
      return std::ranges::any_of(object.members, [&](const auto& member) { return member.first == name; });
    }
    if (object.names.empty()) {
      for (const auto& member : object.members) object.names.insert(member.first);
    }
    return !object.names.insert(name).second;
  }

  Json& next_slot() {
    if (open_.empty()) return root;
    Container& parent = open_.back();
    if (!parent.value->is_array()) return parent.members.back().second;
    if (!keeps_items) parent.value->clear();
    return parent.value->get_ref<Json::array_t&>().emplace_back();
  }

  bool add(Json value) {
    next_slot() = std::move(value);
    return true;
  }

  bool open(Json::value_t type) {
    if (open_.size() >= kMaxJsonDepth) {
      problem = fmt::format("nested more than {} levels deep", kMaxJsonDepth);
      return false;
    }
    Json& slot = next_slot();
    slot = type;
    open_.push_back({&slot});
    return true;
  }

  std::vector<Container> open_;
};

// Returns how many bytes were read before a fault, or nothing if there was none.
std::optional<std::size_t> build(std::string_view text, StrictBuilder& builder) {
  const char* furthest = text.data();
  const TrackedIterator begin{furthest, &furthest};
  const TrackedIterator end{text.data() + text.size(), &furthest};
  if (Json::sax_parse(begin, end, &builder)) {
    // The library takes a NUL byte for the end of the input.
    if (furthest == end.at && !text.ends_with('\0')) return std::nullopt;
    builder.problem = "a NUL byte follows the value";
  }
  return static_cast<std::size_t>(furthest - text.data());
}

// The library would wrap a large unsigned number into a negative one, and round an integer to a double.
std::optional<__int128_t> whole_value(const Json& number) {
  if (number.is_number_unsigned()) return number.get<std::uint64_t>();
  if (number.is_number_integer()) return number.get<std::int64_t>();
  const auto value = number.get<double>();
  if (std::trunc(value) != value || std::abs(value) > 0x1p64) return std::nullopt;
  return static_cast<__int128_t>(value);
}

void append_spaced(const Json& value, std::string& out) {
  if (!value.is_structured()) {
    out += dump_compact(value);
    return;
  }
  out += value.is_object() ? '{' : '[';
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) out += ", ";
    if (value.is_object()) out += dump_compact(item.key()) + ": ";
    append_spaced(*item, out);
  }
  out += value.is_object() ? '}' : ']';
}

Json build_or_refuse(std::string_view text, std::string_view origin, std::size_t first_line,
                     bool keeps_items) {
  text = without_byte_order_mark(text);
  StrictBuilder builder;
  builder.keeps_items = keeps_items;
  const std::optional<std::size_t> fault = build(text, builder);
  if (!fault) return std::move(builder.root);

  const std::string_view before = text.substr(0, *fault == 0 ? 0 : *fault - 1);
  const std::size_t line = first_line + static_cast<std::size_t>(std::ranges::count(before, '\n'));
  const std::size_t column = count_characters(before.substr(before.rfind('\n') + 1)) + 1;
  throw InputError("{}: line {}, column {}: not valid JSON: {}", origin, line, column, builder.problem);
}

}  // namespace

Json parse_json(std::string_view text, std::string_view origin, std::size_t first_line) {
  return build_or_refuse(text, origin, first_line, true);
}

void check_json(std::string_view text, std::string_view origin, std::size_t first_line) {
  build_or_refuse(text, origin, first_line, false);
}

std::optional<Json> try_parse_json(std::string_view text) {
  StrictBuilder builder;
  if (without_byte_order_mark(text).size() != text.size() || build(text, builder)) return std::nullopt;
  return std::move(builder.root);
}

Json read_json_file(const std::filesystem::path& path) {
  return parse_json(read_text_file(path), path.string());
}

std::string dump_compact(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string dump_spaced(const Json& value) {
  std::string out;
  append_spaced(value, out);
  return out;
}

std::string dump_indented(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace);
}

const Json* find_member(const Json& parent, std::string_view key) {
  const auto found = parent.find(key);
  return found == parent.end() ? nullptr : &*found;
}

const Json& json_member(const Json& parent, std::string_view key) {
  static const Json kAbsent;
  const Json* found = find_member(parent, key);
  return found == nullptr ? kAbsent : *found;
}

std::string plain_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_compact(value);
}

bool same_value(const Json& a, const Json& b) {
  if (a.is_number() && b.is_number() && a.type() != b.type()) return whole_value(a) == whole_value(b);
  if (a.is_array() && b.is_array()) return std::ranges::equal(a, b, same_value);
  if (!a.is_object() || !b.is_object()) return a == b;
  return a.size() == b.size() &&
         std::ranges::all_of(a.get_ref<const Json::object_t&>(), [&](const auto& member) {
           const auto other = b.find(member.first);
           return other != b.end() && same_value(member.second, *other);
         });
}

}  // namespace assay
