#include "harness/text/strict_schema.h"

#include <gmock/gmock.h>

#include <map>

namespace assay {
namespace {

std::string strict_text_of(const std::string& property) {
  const StrictForm form = strict_form(Json::parse(
      R"({"$defs": {"A": {"enum": [1, 2]}}, "type": "object", "properties": {"p": )" + property + "}}"));
  return form.schema ? dump_compact((*form.schema)["properties"]["p"]) : form.obstacle;
}

TEST(StrictForm, ClosesObjectsStatesTypesAndStripsReferences) {
  for (const auto& [written, strict] : std::map<std::string, std::string>{
           {R"({"$ref": "#/$defs/A", "description": "d", "default": 1})", R"({"$ref":"#/$defs/A"})"},
           {R"({"allOf": [{"$ref": "#/$defs/A"}], "title": "t"})", R"({"$ref":"#/$defs/A"})"},
           {R"({"enum": ["a", null]})", R"({"enum":["a",null],"type":["string","null"]})"},
           {R"({"const": 3})", R"({"const":3,"type":"integer"})"},
           {R"({"type": "string", "format": "uri", "examples": ["x"]})", R"({"type":"string"})"},
           {R"({"oneOf": [{"type": "null"}, {"type": "integer", "minimum": 1}]})",
            R"({"anyOf":[{"type":"null"},{"type":"integer","minimum":1}]})"},
           {R"({"items": {"properties": {"default": {"type": "boolean"}}}})",
            R"({"items":{"properties":{"default":{"type":"boolean"}},"type":"object","required":["default"],)"
            R"("additionalProperties":false},"type":"array"})"}}) {
    EXPECT_EQ(strict_text_of(written), strict);
  }
}

TEST(StrictForm, IsAbsentWhereItWouldAllowMoreOrNothingUseful) {
  for (const auto& [written, obstacle] : std::map<std::string, std::string>{
           {"true", "allows any value"},
           {"{}", "has no type"},
           {R"({"type": "object"})", "has free keys"},
           {R"({"type": "array"})", "has items of any kind"},
           {R"({"type": "array", "prefixItems": [{"type": "null"}]})", R"(has "prefixItems")"},
           {R"({"$ref": "#/$defs/A", "maximum": 1})", R"(has "maximum" beside "$ref")"},
           {R"({"allOf": [{"minimum": 1}, {"maximum": 2}]})", R"(has "allOf")"}}) {
    EXPECT_EQ(strict_text_of(written), "#/properties/p " + obstacle);
  }
  EXPECT_EQ(strict_form(Json::parse(R"({"enum": ["a"]})")).obstacle, "# is not one object");
}

TEST(StrictForm, ARootThatIsAReferenceBecomesTheObjectItself) {
  const StrictForm form = strict_form(Json::parse(R"({"$ref": "#/$defs/Node", "$defs": {"Node": {
    "type": "object", "properties": {"next": {"anyOf": [{"$ref": "#/$defs/Node"}, {"type": "null"}]}}}}})"));
  ASSERT_TRUE(form.schema) << form.obstacle;
  EXPECT_EQ((*form.schema)["required"], Json::array({"next"}));
  EXPECT_EQ((*form.schema)["$defs"]["Node"]["additionalProperties"], false);
}

}  // namespace
}  // namespace assay
