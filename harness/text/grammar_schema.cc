#include "harness/text/grammar_schema.h"

#include <array>
#include <string_view>
#include <utility>

#include "harness/text/grammar.h"
#include "harness/text/grammar_layout.h"
#include "harness/text/schema_draft.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

// clang-format off
constexpr auto kNeverEnforced = std::to_array<std::string_view>({
    "not", "if", "then", "else", "uniqueItems", "contains", "minContains", "maxContains", "propertyNames",
    "dependencies", "dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties",
    "$dynamicRef", "$recursiveRef"});
// These depend on their values: a pattern with look-around, a bound past 64 bits.
constexpr auto kSometimesEnforced = std::to_array<std::string_view>({
    "pattern", "format", "patternProperties", "minProperties", "maxProperties",
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"});
// clang-format on

class Relaxer {
 public:
  explicit Relaxer(const Json& schema) { result_.schema = *InNewestDraft(schema); }

  EnforceableSchema take() && {
    for (const auto step :
         {&Relaxer::leave_the_unknown, &Relaxer::leave_what_fails, &Relaxer::widen_choice}) {
      visit(result_.schema, "#", step);
      if (grammar_can_express(result_.schema)) break;
    }
    return std::move(result_);
  }

 private:
  using Step = void (Relaxer::*)(Json&, const std::string&);

  void visit(Json& part, const std::string& path, Step step) {
    if (!part.is_object()) return;
    (this->*step)(part, path);
    for_each_subschema(
        part, [&](Json& inner, const Nesting& nesting) { visit(inner, path + nesting.steps(), step); });
  }

  void leave(Json& part, const std::string& path, std::string_view keyword) {
    // The grader checks no format either.
    const bool restricts = keyword != "format" && !(keyword == "uniqueItems" && part[keyword] == false);
    if (restricts) result_.left.push_back(path + pointer_step(keyword));
    part.erase(keyword);
    // The members that the patterns took would fall under it.
    if (keyword == "patternProperties" && part.contains("additionalProperties"))
      leave(part, path, "additionalProperties");
  }

  void leave_the_unknown(Json& part, const std::string& path) {
    part.erase("x-guidance");
    for (const std::string_view keyword : kNeverEnforced) {
      if (part.contains(keyword)) leave(part, path, keyword);
    }
  }

  // Adds each doubtful keyword in turn to the part's bare outline.
  void leave_what_fails(Json& part, const std::string& path) {
    Json outline = Json::object();
    const auto add = [&](std::string_view keyword) {
      outline[keyword] = part[keyword];
      for_each_subschema(outline, [](Json& inner, const Nesting& /*nesting*/) { inner = inner != false; });
    };
    for (const std::string_view keyword : {"type", "properties", "required", "additionalProperties"}) {
      if (part.contains(keyword)) add(keyword);
    }
    for (const std::string_view keyword : kSometimesEnforced) {
      if (!part.contains(keyword)) continue;
      add(keyword);
      if (grammar_can_express(outline)) continue;
      outline.erase(keyword);
      leave(part, path, keyword);
    }
  }

  // The library takes a "oneOf" only if it can prove that the branches exclude one another.
  void widen_choice(Json& part, const std::string& path) {
    if (!part.contains("oneOf") || grammar_can_express(standalone_schema(result_.schema, part))) return;
    const Json branches = part["oneOf"];
    leave(part, path, "oneOf");
    if (!part.contains("anyOf")) part["anyOf"] = branches;
  }

  EnforceableSchema result_;
};

}  // namespace

EnforceableSchema enforceable_part(const Json& schema) { return Relaxer(schema).take(); }

}  // namespace assay
