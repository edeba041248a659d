#include "harness/analysis/fixed_json.h"

#include <fmt/format.h>

#include <cmath>

namespace assay {
namespace {

void append(const Json& value, std::size_t indent, std::string& out) {
  if (value.is_number_float() && std::isfinite(value.get<double>())) {
    out += fmt::format("{:.6f}", value.get<double>());
    return;
  }
  if (!value.is_structured() || value.empty()) {
    out += dump_compact(value);
    return;
  }
  out += value.is_object() ? '{' : '[';
  for (auto item = value.begin(); item != value.end(); ++item) {
    out.append(item == value.begin() ? "\n" : ",\n").append(indent + 2, ' ');
    if (value.is_object()) out += dump_compact(item.key()) + ": ";
    append(*item, indent + 2, out);
  }
  out.append("\n").append(indent, ' ').append(value.is_object() ? "}" : "]");
}

}  // namespace

std::string dump_fixed(const Json& value) {
  std::string out;
  append(value, 0, out);
  return out;
}

}  // namespace assay
