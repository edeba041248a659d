#include "harness/text/schema_draft.h"

#include <gmock/gmock.h>

#include "harness/base/errors.h"
#include "harness/text/answer_start.h"
#include "harness/text/fields.h"
#include "harness/text/schema.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

Json in_draft(const std::string& draft, const char* text) {
  Json schema = Json::parse(text);
  schema["$schema"] = "http://json-schema.org/" + draft + "/schema#";
  return schema;
}

// The verdicts are those of each draft's specification.
TEST(SchemaDraft, ASchemaIsReadInTheDraftThatItNamesAndSoIsItsTranslation) {
  struct Verdicts {
    const char* draft;
    const char* schema;
    const char* accepted;
    const char* refused;
  };
  for (const auto& [draft, text, accepted, refused] : std::initializer_list<Verdicts>{
           {"draft-07", R"({"items": [{"type": "number"}, {"type": "string"}]})", R"([1, "a", 2])", "[1, 2]"},
           {"draft-07", R"({"items": [{"type": "number"}], "additionalItems": false})", "[1]", "[1, 2]"},
           {"draft-07", R"({"items": [{"type": "number"}, {"$ref": "#/items/0"}]})", "[1, 2]", R"([1, "a"])"},
           {"draft-07",
            R"({"$ref": "#/definitions/n", "maximum": 3, "definitions": {"n": {"type": "integer"}}})", "4",
            "2.5"},
           {"draft-07", R"({"type": "array", "prefixItems": [false]})", "[1]", "1"},
           {"draft-07", R"({"type": "string", "format": "email"})", R"("no address")", "1"},
           {"draft-07",
            R"({"items": {"$ref": "#n"}, "definitions": {"n": {"$id": "#n", "type": "integer"}}})", "[1]",
            "[1.5]"},
           {"draft-06", R"({"type": "integer", "if": true, "then": false})", "1", "1.5"},
           {"draft-04",
            R"({"minimum": 1, "exclusiveMinimum": true, "maximum": 2, "exclusiveMaximum": false})", "2", "1"},
           {"draft/2019-09", R"({"$ref": "#/$defs/n", "maximum": 3, "$defs": {"n": {"type": "integer"}}})",
            "3", "4"},
       }) {
    const Json schema = in_draft(draft, text);
    for (const Json& each : {schema, *InNewestDraft(schema)}) {
      EXPECT_NO_THROW(validate_schema(each)) << each;
      EXPECT_TRUE(SchemaValidator(each).accepts(accepted)) << each;
      EXPECT_FALSE(SchemaValidator(each).accepts(refused)) << each;
    }
  }
}

TEST(SchemaDraft, ScoringAndThePrefillFollowTheDraft) {
  const Json bounded = in_draft(
      "draft-04",
      R"({"properties": {"n": {"type": "integer", "minimum": 1, "exclusiveMinimum": true, "maximum": 3}}})");
  EXPECT_THAT(scorable_fields(bounded).front().values, testing::ElementsAre(2, 3));
  const Json pair = in_draft("draft-07", R"({"type": "array", "items": [{"type": "number"}]})");
  EXPECT_TRUE(can_start_answer(pair, "[1"));
  EXPECT_FALSE(can_start_answer(pair, "[\""));
}

TEST(SchemaDraft, AnOldTupleWithoutItsDraftIsToldToNameOne) {
  EXPECT_THAT([] { validate_schema(Json::parse(R"({"items": [{}]})")); },
              throws<InputError>("name an older draft"));
}

}  // namespace
}  // namespace assay
