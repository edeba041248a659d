#include "harness/text/grammar_schema.h"

#include <gmock/gmock.h>

#include "harness/base/errors.h"
#include "harness/text/grammar.h"
#include "harness/text/grammar_cases_test.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

TEST(EnforceablePart, LeavesOutAndNamesJustWhatTheMaskCannotDo) {
  const Json keywords = Json::parse(R"json({"not": {"const": 1}, "if": {"const": 1}, "uniqueItems": true,
      "contains": {"const": 1}, "minContains": 2, "propertyNames": {"maxLength": 1},
      "dependencies": {"a": ["b"]}, "dependentRequired": {"a": ["b"]}, "dependentSchemas": {"a": false},
      "unevaluatedItems": false, "unevaluatedProperties": false, "pattern": "^(?!^[-+.]*$)[+-]?0*\\d*$",
      "patternProperties": {"(?=a)": {}}, "oneOf": [{"type": "integer"}, {"minimum": 2}]})json");
  for (const auto& entry : keywords.items()) {
    Json schema = record_of(
        R"({"code": {"type": "string", "pattern": "^a+$"}, "a/b": {"type": "array", "items": {}}})");
    schema["properties"]["a/b"]["items"][entry.key()] = entry.value();
    const EnforceableSchema part = enforceable_part(schema);
    EXPECT_THAT(part.left, testing::ElementsAre("#/properties/a~1b/items/" + entry.key()));
    EXPECT_EQ(part.schema["properties"]["code"], schema["properties"]["code"]);
    EXPECT_NO_THROW(check_grammar(part.schema, "{\n")) << entry.key();
  }
}

TEST(EnforceablePart, WhatRestrictsNothingIsNotNamed) {
  const Json schema =
      record_of(R"({"not": {"type": "string", "format": "shoe-size"}, "if": {"uniqueItems": false},
      "kind": {"oneOf": [{"type": "string"}, {"type": "null"}], "x-guidance": {"lenient": true}}})");
  const EnforceableSchema part = enforceable_part(schema);
  EXPECT_THAT(part.left, testing::IsEmpty());
  EXPECT_EQ(part.schema["properties"].size(), 3U);
  EXPECT_NO_THROW(check_grammar(part.schema, ""));
}

TEST(EnforceablePart, BoundsThatNothingFitsAreStillRefused) {
  const Json schema = record_of(R"({"n": {"type": "integer", "minimum": 2, "maximum": 1}})");
  EXPECT_THAT([&] { check_grammar(enforceable_part(schema).schema, ""); }, throws<InputError>("unsupported"));
}

}  // namespace
}  // namespace assay
