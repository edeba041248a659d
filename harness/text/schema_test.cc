#include "harness/text/schema.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <utility>

#include "harness/base/errors.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

TEST(Schema, AMetaSchemaFailureIsInvalidWithItsPath) {
  for (const auto& [schema, path] : std::initializer_list<std::pair<std::string, std::string>>{
           {R"({"allOf": []})", "#/allOf:"},
           {R"({"properties": {"a/b": {"enum": "a"}}})", "#/properties/a~1b/enum:"},
           {R"({"properties": {"a": {"type": "bool"}}})", "#/properties/a/type: \"bool\" is not one of"},
           {R"({"$defs": {"a": {"minimum": "1"}}})", "#/$defs/a/minimum:"},
           {R"({"definitions": {"a": 3}})", "#/definitions/a:"},
           {R"({"$schema": "http://json-schema.org/draft-04/schema#", "minimum": 0, "exclusiveMinimum": 1})",
            "#/exclusiveMinimum:"},
           {"[]", "#:"}}) {
    const Json json = Json::parse(schema);
    const auto is_invalid =
        ThrowsMessage<InputError>(AllOf(HasSubstr("invalid at " + path), Not(HasSubstr("unsupported"))));
    EXPECT_THAT([&] { validate_schema(json); }, is_invalid);
    EXPECT_THAT([&] { SchemaValidator{json}; }, is_invalid);
  }
}

TEST(Schema, AValidSchemaPassesWhetherOrNotItCanBeScored) {
  for (const char* schema : {"true", "{}", R"({"allOf": [{}]})", R"({"type": "string"})"}) {
    EXPECT_NO_THROW(validate_schema(Json::parse(schema))) << schema;
  }
}

TEST(Schema, AReferenceOutsideTheSchemaIsNeverFollowed) {
  const TempFolder folder;
  for (const std::string& target : {"file://" + folder.write("other.json", "{}").string(),
                                    std::string("other.json"), std::string("#/$defs/absent")}) {
    const Json schema = {{"$ref", target}};
    EXPECT_THAT([&] { SchemaValidator{schema}; },
                ThrowsMessage<InputError>(
                    AllOf(HasSubstr("unsupported"), HasSubstr("$ref"), Not(HasSubstr("nvalid")))));
  }
}

TEST(Schema, TextThatIsNotJsonIsNotAccepted) {
  const SchemaValidator anything{Json(true)};
  EXPECT_TRUE(anything.accepts(" {}\n"));
  for (const char* text : {"", "{", "{} x", "NaN", "\"\xFF\""}) EXPECT_FALSE(anything.accepts(text)) << text;
  EXPECT_FALSE(anything.accepts(std::string(100'000, '[')));
}

TEST(Schema, TheOrderOfKeysDoesNotCount) {
  EXPECT_TRUE(SchemaValidator(Json::parse(R"({"const": {"a": 1, "b": 2}})")).accepts(R"({"b": 2, "a": 1})"));
  std::string many = R"([{"a": 1, "b": 2}, {"b": 2, "a": 1})";
  for (int i = 0; i < 50; ++i) many += ", " + std::to_string(i);
  EXPECT_FALSE(SchemaValidator(Json::parse(R"({"uniqueItems": true})")).accepts(many + "]"));
}

}  // namespace
}  // namespace assay
