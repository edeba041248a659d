// Schemas on which the method `grammar` is tested. All but the last bound their answers' length.
#pragma once

#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/protocol/messages.h"

namespace assay {

// An object that has just these members.
inline Json record_of(const std::string& properties) {
  Json schema = {
      {"type", "object"}, {"properties", Json::parse(properties)}, {"additionalProperties", false}};
  Json names = Json::array();
  for (const auto& entry : schema["properties"].items()) names.push_back(entry.key());
  schema["required"] = names;
  return schema;
}

inline std::vector<Grammar> grammar_cases() {
  const Json flat = record_of(R"({"urgent": {"type": "boolean"},
      "service": {"enum": ["express", "express plus", "economy"]},
      "count": {"type": "integer", "minimum": -5, "maximum": 1200}})");
  Json nested = record_of(R"({"name": {"type": "string", "minLength": 2, "maxLength": 6},
      "tags": {"type": "array", "items": {"$ref": "#/$defs/tag"}, "minItems": 2, "maxItems": 3},
      "maybe": {"anyOf": [{"$ref": "#/$defs/tag"}, {"type": "null"}]},
      "pair": {"type": "array", "prefixItems": [{"type": "boolean"}, {"const": 7}], "items": false}})");
  nested["$defs"]["tag"] = record_of(R"({"code": {"type": "string", "pattern": "^[a-c]{2}[0-9]$"}})");
  Json optional = flat;
  optional["required"] = {"count"};
  const Json foreign =
      record_of(R"({"größe": {"enum": ["日本語", "日本", "😀"]}, "a\"b": {"const": "<|im_end|>"}})");
  return {{flat, "{\n"},
          {flat, ""},
          {flat, R"({"urgent": true, "service": "exp)"},
          {nested, "{\n"},
          {optional, "{\n"},
          {foreign, "{"},
          {Json::parse(R"({"type": "integer", "minimum": 1, "maximum": 999})"), ""},
          {record_of(R"({"huge": {"type": "number"}})"), "{\n  \"huge\": 9e30"},
          {record_of(R"({"text": {"type": "string"}, "anything": true})"), "{\n"}};
}

}  // namespace assay
