// The expected texts are what transformers 5.27.1 renders.
#include "harness/text/chat_template.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "harness/base/errors.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

std::string render(std::string_view source) {
  const Json variables = Json::parse(R"({"v": {"z": [1, 2.5, null], "a": "<é'>", "e": {}}, "tools": null})");
  return ChatTemplate(source, "t.jinja").render(variables);
}

TEST(ChatTemplate, BlocksLeaveNoLinesBehindWithAnyLineEnd) {
  EXPECT_EQ(render("a\n  {% if true %}\n  b\n  {% endif %}\nc\n"), "a\n  b\nc");
  EXPECT_EQ(render("a\r\n  {% if true %}\r\n  b\r\n  {% endif %}\r\nc\r\n"), "a\n  b\nc");
}

TEST(ChatTemplate, LoopsBreakAndContinue) {
  EXPECT_EQ(render("{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i == 3 %}{% break %}"
                   "{% endif %}{{ i }}{% endfor %}"),
            "02");
}

TEST(ChatTemplate, ValuesPrintAsInPython) {
  EXPECT_EQ(render("{{ true }} {{ none }} {{ [false, 'a'] }} {{ 'x' ~ none }} {{ absent }}|{{ v.a }}"),
            "True None [False, 'a'] xNone |<é'>");
}

TEST(ChatTemplate, PythonMethodsWork) {
  EXPECT_EQ(
      render("{{ ' a,b '.strip().split(',')[-1].upper() }}{{ v.get('no', 1) }}{{ 'ab'.startswith('a') }}"),
      "B1True");
}

TEST(ChatTemplate, NoneIsNotIterableAndAStringIsASequence) {
  EXPECT_EQ(render("{{ [tools is iterable, v is iterable, v.a is sequence, 1 is sequence] }}"),
            "[False, True, True, False]");
}

TEST(ChatTemplate, TojsonIsPythonsWithNoEscaping) {
  EXPECT_EQ(render("{{ v | tojson }}"), R"({"z": [1, 2.5, null], "a": "<é'>", "e": {}})");
  EXPECT_EQ(render("{{ v | tojson(sort_keys=true, separators=(',', ':'), ensure_ascii=true) }}"),
            R"({"a":"<\u00e9'>","e":{},"z":[1,2.5,null]})");
  EXPECT_EQ(render("{{ v | tojson(indent=1) }}"),
            "{\n \"z\": [\n  1,\n  2.5,\n  null\n ],\n \"a\": \"<é'>\",\n \"e\": {}\n}");
  EXPECT_THAT([] { render("{{ v | tojson(width=3) }}"); }, throws<InputError>("tojson", "width"));
}

TEST(ChatTemplate, GenerationTagsPrintTheirBody) {
  EXPECT_EQ(render("a {%- generation %}\nb {%endgeneration-%} c generation"), "ab c generation");
}

TEST(ChatTemplate, TodayIsAlwaysTheSameDay) {
  EXPECT_EQ(render("{{ strftime_now('%Y-%m-%d') }}"), kTemplateDate);
  EXPECT_EQ(render("{{ strftime_now('%A %-d %b, day %j, %H:%M:%S.%f%z %%z') }} {{ date_string is defined }}"),
            "Wednesday 1 Jan, day 001, 00:00:00.000000 %z False");
}

TEST(ChatTemplate, ARaisedExceptionIsQuoted) {
  EXPECT_THAT([] { render("\n{{ raise_exception('System role not supported') }}"); },
              throws<InputError>("t.jinja", "line 2", "System role not supported"));
}

TEST(ChatTemplate, BadSyntaxIsRefusedWithItsLine) {
  EXPECT_THAT([] { ChatTemplate("\n\n{% if %}", "t.jinja"); }, throws<InputError>("t.jinja", "line 3"));
}

TEST(ChatTemplate, ATemplateThatNeverEndsIsRefused) {
  EXPECT_THAT(
      [] { render("{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}"); },
      throws<InputError>("does not come to an end"));
  EXPECT_THAT([] { render("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"); },
              throws<InputError>("recursion"));
}

}  // namespace
}  // namespace assay
