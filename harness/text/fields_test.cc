#include "harness/text/fields.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "harness/base/errors.h"
#include "harness/text/schema.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// Each field with its values, which the grader must all accept; or the message of the refusal.
std::string describe(const std::string& schema_text) {
  const Json schema = Json::parse(schema_text);
  validate_schema(schema);
  try {
    const std::vector<Field> fields = scorable_fields(schema);
    const SchemaValidator validator(schema);
    std::vector<const Json*> chosen(fields.size());
    std::ranges::transform(fields, chosen.begin(), [](const Field& field) { return &field.values.at(0); });
    std::string description;
    for (std::size_t index = 0; index < fields.size(); ++index) {
      description += fields[index].name + dump_compact(fields[index].values);
      for (const Json& value : fields[index].values) {
        chosen[index] = &value;
        EXPECT_TRUE(validator.accepts(answer_with(fields, chosen))) << answer_with(fields, chosen);
      }
      chosen[index] = fields[index].values.data();
    }
    return description;
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string property(const std::string& schema, const std::string& definitions = "{}") {
  return describe(
      fmt::format(R"({{"type": "object", "properties": {{"x": {}}}, "required": ["x"], "$defs": {}}})",
                  schema, definitions));
}

auto unsupported_at(const std::string& path) {
  return AllOf(HasSubstr("unsupported at " + path + " "), Not(HasSubstr("invalid")));
}

TEST(Fields, PlainKindsComeInTheirOrder) {
  EXPECT_EQ(property(R"({"type": "boolean"})"), "x[true,false]");
  EXPECT_EQ(property(R"({"enum": ["b", null, 2.5, false, "a"]})"), R"(x["b",null,2.5,false,"a"])");
  EXPECT_EQ(property(R"({"const": "only"})"), R"(x["only"])");
  EXPECT_EQ(property(R"({"type": "integer", "minimum": -1, "maximum": 2})"), "x[-1,0,1,2]");
}

TEST(Fields, APydanticExportIsRead) {
  EXPECT_EQ(describe(R"({"$defs": {"Topic": {"enum": ["a", "b"], "title": "Topic", "type": "string"}},
      "properties": {"topic": {"$ref": "#/$defs/Topic", "description": "d"},
                     "old": {"allOf": [{"$ref": "#/$defs/Topic"}], "default": "a"},
                     "maybe": {"anyOf": [{"$ref": "#/$defs/Topic"}, {"type": "null"}], "default": null},
                     "stars": {"exclusiveMinimum": 0, "maximum": 2, "type": "integer", "examples": [1]}},
      "required": ["stars", "maybe", "old", "topic"], "title": "Ticket", "type": "object"})"),
            R"(topic["a","b"]old["a","b"]maybe["a","b",null]stars[1,2])");
}

TEST(Fields, AZodExportIsRead) {
  EXPECT_EQ(describe(R"({"$ref": "#/definitions/T", "$schema": "http://json-schema.org/draft-07/schema#",
      "definitions": {"T": {"type": "object", "additionalProperties": false, "required": ["a", "b", "c"],
        "properties": {"a": {"type": ["boolean", "null"]}, "b": {"$ref": "#/definitions/T/properties/a"},
          "c": {"anyOf": [{"type": "number", "const": 1}, {"type": "string", "const": "z"}]}}}}})"),
            R"(a[true,false,null]b[true,false,null]c[1,"z"])");
}

TEST(Fields, OptionalPropertiesAndThoseWithADefaultAreAllAnswered) {
  EXPECT_EQ(describe(R"({"type": "object", "properties": {"a": {"type": "boolean", "default": false},
                         "b": {"anyOf": [{"enum": ["x"]}, {"type": "null"}], "default": null}}})"),
            R"(a[true,false]b["x",null])");
}

TEST(Fields, ANestedObjectGivesAFieldForEachLeaf) {
  const std::string inner = R"({"type": "object", "properties": {"a": {"type": "boolean"},
                                "b": {"properties": {"c": {"enum": [1, 2]}}}}, "required": ["b"]})";
  const std::string leaves = "x.a[true,false]x.b.c[1,2]";
  const std::string definitions = R"({"In": )" + inner + "}";
  EXPECT_EQ(property(inner), leaves);
  EXPECT_EQ(property(R"({"$ref": "#/$defs/In", "description": "d"})", definitions), leaves);
  EXPECT_EQ(property(R"({"allOf": [{"$ref": "#/$defs/In"}], "default": {}})", definitions), leaves);
  EXPECT_EQ(
      property(R"({"anyOf": [{"$ref": "#/$defs/In"}, {"type": "null"}], "default": null})", definitions),
      "x[{},null]" + leaves);
  EXPECT_EQ(property(R"({"type": ["object", "null"], "properties": {"a": {"const": 1}}})"),
            "x[{},null]x.a[1]");
}

TEST(Fields, ANestedObjectThatIsOpenEndlessOrAmbiguousIsUnsupported) {
  EXPECT_THAT(property(R"({"properties": {"a": {"type": "string"}}})"),
              unsupported_at("#/properties/x/properties/a"));
  EXPECT_THAT(property(R"({"properties": {"a": {"const": 1}}, "maxProperties": 0})"),
              unsupported_at("#/properties/x/maxProperties"));
  EXPECT_THAT(
      property(R"({"$ref": "#/$defs/n"})", R"({"n": {"properties": {"next": {"$ref": "#/$defs/n"}}}})"),
      HasSubstr("holds itself"));
  EXPECT_THAT(describe(R"({"properties": {"a.b": {"const": 1}, "a": {"properties": {"b": {"const": 2}}}}})"),
              HasSubstr(R"(two fields would be called "a.b")"));
}

TEST(Fields, TheLimitOnFieldsCountsThoseOfAllObjects) {
  Json object = Json::object();
  for (int index = 0; index < 6000; ++index) object["properties"][std::to_string(index)] = {{"const", 1}};
  object["properties"]["0"] = Json(object);
  EXPECT_THAT(describe(object.dump()), HasSubstr("12000 fields"));
}

TEST(Fields, ObjectsThatDoubleAtEachLevelAreRefused) {
  Json definitions = {{"30", {{"const", 1}}}};
  for (int level = 0; level < 30; ++level) {
    const Json next = {{"$ref", fmt::format("#/$defs/{}", level + 1)}};
    definitions[std::to_string(level)]["properties"] = {{"a", next}, {"b", next}};
  }
  EXPECT_THAT(property(R"({"$ref": "#/$defs/0"})", definitions.dump()), HasSubstr("the limit is 10000"));
}

TEST(Fields, AnEscapedReferenceIsFollowed) {
  EXPECT_EQ(property(R"({"$ref": "#/$defs/a%20b~1c"})", R"({"a b/c": {"const": 1}})"), "x[1]");
}

TEST(Fields, BoundsAndMultiplesNarrowARange) {
  EXPECT_EQ(property(R"({"type": "integer", "exclusiveMinimum": -1.5, "exclusiveMaximum": 2.0})"),
            "x[-1,0,1]");
  EXPECT_EQ(property(R"({"type": "integer", "minimum": 0.5, "maximum": 2.5})"), "x[1,2]");
  EXPECT_EQ(property(R"({"type": "integer", "minimum": -7000, "maximum": 5001, "multipleOf": 5000})"),
            "x[-5000,0,5000]");
  EXPECT_EQ(property(R"({"type": "integer", "minimum": 1, "maximum": 11, "multipleOf": 2.5})"), "x[5,10]");
  EXPECT_EQ(
      property(R"({"type": "integer", "minimum": 9223372036854775806, "maximum": 9223372036854775807})"),
      "x[9223372036854775806,9223372036854775807]");
  EXPECT_EQ(property(R"({"anyOf": [{"type": "integer"}, {"type": "null"}], "minimum": 1, "maximum": 2})"),
            "x[1,2,null]");
}

TEST(Fields, ARangeMayHold1024ValuesAndNoMore) {
  EXPECT_THAT(property(R"({"type": "integer", "minimum": 1, "maximum": 1024})"), StartsWith("x[1,2,"));
  EXPECT_THAT(property(R"({"type": "integer", "minimum": 0, "maximum": 1024})"),
              AllOf(unsupported_at("#/properties/x"), HasSubstr("1025")));
}

TEST(Fields, ValuesThatASiblingKeywordExcludesAreDropped) {
  EXPECT_EQ(property(R"({"type": "string", "enum": ["a", null, 1]})"), R"(x["a"])");
  EXPECT_EQ(property(R"({"type": "integer", "enum": [1.0, 1.5, 9, true], "maximum": 5})"), "x[1.0]");
  EXPECT_EQ(property(R"({"enum": ["éé", "éééé", "bb", 3], "maxLength": 2, "pattern": "^é"})"),
            R"(x["éé",3])");
  EXPECT_EQ(property(R"({"enum": [1, 2], "const": 2.0})"), "x[2]");
  EXPECT_EQ(property(R"({"$ref": "#/$defs/n", "type": "number", "minimum": 2})",
                     R"({"n": {"type": "integer", "minimum": 0, "maximum": 3}})"),
            "x[2,3]");
}

TEST(Fields, AValueListedTwiceIsScoredOnce) {
  EXPECT_EQ(property(R"({"enum": ["1", 1, "1", 1.0, true, 0, -0.0]})"), R"(x["1",1,true,0])");
  EXPECT_EQ(property(R"({"anyOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]})"), "x[1,2,3]");
}

TEST(Fields, OneOfDropsAValueThatTwoBranchesAllow) {
  EXPECT_EQ(property(R"({"oneOf": [{"enum": [1, 2]}, {"const": 2, "title": "Two"}, {"type": "null"}]})"),
            "x[1,null]");
}

TEST(Fields, AnOpenOrEmptyPropertyIsUnsupported) {
  for (const char* schema :
       {"true", "false", "{}", R"({"type": "string"})", R"({"type": "number", "minimum": 0, "maximum": 1})",
        R"({"type": "integer", "minimum": 0})", R"({"type": "integer", "minimum": -1e300, "maximum": 1e300})",
        R"({"type": "integer", "minimum": 2, "maximum": 1})", R"({"enum": []})", R"({"type": "array"})",
        R"({"type": "string", "enum": [1]})", R"({"enum": ["a"], "pattern": "("})"}) {
    EXPECT_THAT(property(schema), unsupported_at("#/properties/x")) << schema;
  }
}

TEST(Fields, ARefusalPointsAtTheKeyword) {
  EXPECT_THAT(property(R"({"type": "boolean", "allOf": [{}]})"), unsupported_at("#/properties/x/allOf"));
  EXPECT_THAT(property(R"({"type": "boolean", "not": {"const": true}})"),
              unsupported_at("#/properties/x/not"));
  EXPECT_THAT(property(R"({"enum": [[1]]})"), unsupported_at("#/properties/x/enum"));
  EXPECT_THAT(property(R"({"anyOf": [{"type": "null"}, {"type": "string"}]})"),
              unsupported_at("#/properties/x/anyOf/1"));
}

TEST(Fields, ABrokenOrCyclicReferenceIsUnsupported) {
  for (const char* target : {"other.json", "#/$defs/absent", "#/required", "#/required/9", "#anchor"}) {
    EXPECT_THAT(property(Json({{"$ref", target}}).dump()), unsupported_at("#/properties/x/$ref")) << target;
  }
  EXPECT_THAT(property(R"({"$ref": "#/properties/x/default", "default": {"enum": 3}})"),
              unsupported_at("#/properties/x/$ref"));
  EXPECT_THAT(property(R"({"$ref": "#/$defs/a"})", R"({"a": {"anyOf": [{"$ref": "#/$defs/a"}]}})"),
              unsupported_at("#/$defs/a"));
  EXPECT_THAT(describe(R"({"$ref": "#"})"), unsupported_at("#"));
}

TEST(Fields, ReferencesThatDoubleAtEachLevelAreRefused) {
  Json definitions = {{"30", {{"const", 1}}}};
  for (int level = 0; level < 30; ++level) {
    const Json next = {{"$ref", fmt::format("#/$defs/{}", level + 1)}};
    definitions[std::to_string(level)]["anyOf"] = Json::array({next, next});
  }
  EXPECT_THAT(property(R"({"$ref": "#/$defs/0"})", definitions.dump()), HasSubstr("too many nested parts"));
}

TEST(Fields, AnObjectThatIsNotAListOfClosedQuestionsIsUnsupported) {
  const auto with = [](const char* rest) {
    return describe(fmt::format(R"({{"properties": {{"a": {{"type": "boolean"}}}}, {}}})", rest));
  };
  EXPECT_EQ(with(R"("required": ["a"], "x-note": 1)"), "a[true,false]");
  EXPECT_EQ(with(R"("required": [])"), "a[true,false]");
  EXPECT_THAT(with(R"("required": ["a", "b"])"), unsupported_at("#/required"));
  EXPECT_THAT(with(R"("required": ["a"], "allOf": [{}])"), unsupported_at("#/allOf"));
  EXPECT_THAT(with(R"("required": ["a"], "maxProperties": 0)"), unsupported_at("#/maxProperties"));
  EXPECT_THAT(with(R"("required": ["a"], "type": "array")"), unsupported_at("#/type"));
  for (const char* schema :
       {"true", "{}", R"({"type": "object", "properties": {}})", R"({"required": ["a"]})"}) {
    EXPECT_THAT(describe(schema), unsupported_at("#")) << schema;
  }
}

}  // namespace
}  // namespace assay
