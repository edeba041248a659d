#include "harness/route/http/schema_probe.h"

#include <string>
#include <string_view>

namespace assay {

Json probe_schema() {
  return Json::parse(R"({"type": "object", "properties": {"zq": {"type": "string", "enum": ["vx7k"]}},
                         "required": ["zq"], "additionalProperties": false})");
}

bool follows_probe_schema(const ServerReply& reply) {
  constexpr std::string_view kAnswer = R"({"zq":"vx7k"})";
  std::string text = reply.text;
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  return text == kAnswer || (reply.finish_reason == "length" && !text.empty() && kAnswer.starts_with(text));
}

}  // namespace assay
