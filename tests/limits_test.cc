// Inputs past the limits of harness/base/limits.h. The sizes are written out, so that a limit cannot move
// unseen.
#include <fmt/format.h>
#include <sys/stat.h>

#include <string>
#include <string_view>

#include "harness/base/gzip.h"
#include "harness/base/limits.h"
#include "harness/suite/workbooks_test.h"
#include "tests/capped.h"
#include "tests/support/http/fake_inference.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// For a refusal that comes only once the limit's worth has been held.
const Cap kRoomy{.mebibytes = 1600};

std::string repeated(std::string_view piece, std::size_t count) {
  std::string text;
  text.reserve(piece.size() * count);
  for (std::size_t i = 0; i < count; ++i) text += piece;
  return text;
}

// `item` with {0} as each number from 0 and {1} as the next, and commas between.
std::string numbered(std::string_view item, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    const int next = i + 1;
    text += (i == 0 ? "" : ",") + fmt::vformat(item, fmt::make_format_args(i, next));
  }
  return text;
}

class Limits : public testing::Test {
 protected:
  CommandResult run(const Words& more = {}, const Cap& cap = {}) const {
    return capped(here, Workspace::fake_run(more), cap);
  }

  void change_suite(const Json& changes) const {
    Json suite = small_suite();
    suite.update(changes);
    here.write("suite.json", suite.dump());
  }

  CommandResult run_schema(const std::string& schema, const std::string& method) const {
    here.write("suite.json", fmt::format(R"({{"schema": {}, "cases": [{{"context": "x"}}]}})", schema));
    return run({"--methods", method});
  }

  CommandResult run_template(std::string_view source) const {
    here.write("model/chat_template.jinja", source);
    // The copy that tries a template is meant to crash, so its report must not be filed as a finding. One
    // from the program itself still shows in the exit code.
    Cap cap = kRoomy;
    cap.environment = {{"ASAN_OPTIONS", "exitcode=86"}, {"UBSAN_OPTIONS", "exitcode=86"}};
    return run({}, cap);
  }

  CommandResult init(std::string_view file, std::string_view bytes, const Cap& cap = {}) const {
    return capped(here, {"init", here.write(file, bytes), "--out", "made.json"}, cap);
  }

  // A refused run has measured nothing, and left nothing.
  void expect_no_run() const {
    EXPECT_THAT(here.runs(), IsEmpty());
    EXPECT_THAT(here.request_log(), IsEmpty());
  }

  Workspace here;
};

TEST_F(Limits, TheCapItselfHolds) {
  EXPECT_THAT(run(), exits(0));
#if !defined(ASSAY_SANITIZED) && !defined(__APPLE__)
  fs::resize_file(here / "suite.json", 900 * kMebibyte);
  EXPECT_THAT(run(), exits(3, "bad_alloc"));
#endif
}

TEST_F(Limits, AHugeFileIsRefusedUnread) {
  for (const std::string name : {"model/tokenizer_config.json", "route.json", "suite.json"}) {
    const std::string whole = read_file(here / name);
    fs::resize_file(here / name, kGibibyte + 1);
    EXPECT_THAT(run(), exits(2, name, "more than 1 GiB"));
    here.write(name, whole);
  }
  expect_no_run();
}

TEST_F(Limits, ADeviceThatNeverEnds) {
  change_suite({{"cases", "/dev/zero"}});
  EXPECT_THAT(run({}, kRoomy), exits(2, "/dev/zero", "more than 256 MiB"));
}

TEST_F(Limits, APipeInAModelsFolderIsNotOpened) {
  for (const std::string name : {"model/tokenizer_config.json", "model/tokenizer.json"}) {
    fs::remove(here / name);
    ASSERT_EQ(::mkfifo((here / name).c_str(), 0600), 0);
    EXPECT_THAT(run(), exits(2, name, "not a plain file"));
  }
}

TEST_F(Limits, GzipThatUnpacksTo64Gibibytes) {
  here.write("suite.json", repeated(gzip(std::string(16 * kMebibyte, ' ')), 4096));
  EXPECT_THAT(run({}, kRoomy), exits(2, "suite.json", "more than 256 MiB"));
}

TEST_F(Limits, Nesting) {
  here.write("suite.json", std::string(10'000'000, '['));
  EXPECT_THAT(run(), exits(2, "suite.json", "column 129", "more than 128 levels"));
}

TEST_F(Limits, ALongKeyGetsAShortMessage) {
  change_suite({{std::string(20 * kMebibyte, 'k'), 1}});
  const CommandResult result = run();
  EXPECT_EQ(result.status, 2);
  EXPECT_LT(result.error_output.size(), 1000);
}

TEST_F(Limits, CasesHoweverTheyAreGiven) {
  const auto too_many = exits(2, "more than 2000000 cases");
  here.write("cases.jsonl", repeated("{\"context\":\"\"}\n", 2'000'001));
  change_suite({{"cases", "cases.jsonl"}});
  EXPECT_THAT(run(), too_many);

  const std::string list = "[" + repeated("{},", 2'000'000) + "{}]";
  here.write("cases.jsonl", list);
  EXPECT_THAT(run(), too_many);
  here.write("suite.json", R"({"schema": {}, "cases": )" + list + "}");
  EXPECT_THAT(run(), too_many);

  here.write("suite.json",
             fmt::format(R"({{"schema": {{}}, "generator": {{"variants": 1000, "lengths": [{}]}}}})",
                         numbered("{1}", 1000)));
  EXPECT_THAT(run(), too_many);

  here.write("cases.csv", "text,topic,urgent\n" + repeated("a,billing,no\n", 2'000'001));
  change_suite({{"cases", "cases.csv"}});
  EXPECT_THAT(run({}, kRoomy), too_many);
  expect_no_run();
}

TEST_F(Limits, EmptyLinesCostNoMemory) {
  here.write("cases.jsonl", std::string(40 * kMebibyte, '\n'));
  change_suite({{"cases", "cases.jsonl"}});
  EXPECT_THAT(run(), exits(2, "no cases"));
}

TEST_F(Limits, WarmUps) {
  change_suite({{"cases", Json::parse("[" + numbered(R"({{"context": "{0}"}})", 11) + "]")}});
  EXPECT_THAT(run({"--warmups", "1000000"}), exits(2, "22000000 warm-ups", "limit is 20000000"));
  expect_no_run();
}

std::string object_of(int fields, std::string_view property, std::string_view definitions = "") {
  return fmt::format(R"({{"type": "object", "properties": {{{}}}, "required": [{}], "$defs": {{{}}}}})",
                     numbered(R"("f{0}": )" + std::string(property), fields), numbered(R"("f{0}")", fields),
                     definitions);
}

TEST_F(Limits, FieldsAndOptions) {
  EXPECT_THAT(run_schema(object_of(10'001, R"({{"type": "boolean"}})"), "constrained"),
              exits(2, "unsupported at #/properties", "10001 fields", "limit is 10000"));
  EXPECT_THAT(run_schema(object_of(1, R"({{"enum": [)" + numbered("{0}", 250'001) + "]}}"), "constrained"),
              exits(2, "unsupported at #/properties/f0", "more than 250000 options"));
  EXPECT_THAT(
      run_schema(object_of(9'000, R"({{"type": "integer", "minimum": 1, "maximum": 1000}})"), "constrained"),
      exits(2, "unsupported at #/properties/f250", "more than 250000 options"));
  EXPECT_THAT(
      run_schema(object_of(1, R"({{"type": "integer", "minimum": 0, "maximum": 1e18}})"), "constrained"),
      exits(2, "unsupported at #/properties/f0", "limit is 1024"));

  change_suite({{"cases", Json::parse(R"([{"context": "", "expected": {)" + numbered(R"("{0}": 1)", 10'001) +
                                      "}}]")}});
  EXPECT_THAT(run(), exits(2, "cases[0]", "10001 fields"));
  expect_no_run();
}

// Each leads twice to the next, and the last is a constant.
std::string doubling_definitions(int levels, std::string_view keyword) {
  const std::string next = R"({{"$ref": "#/$defs/{1}"}})";
  return numbered(fmt::format(R"("{{0}}": {{{{"{0}": [{1}, {1}]}}}})", keyword, next), levels) +
         fmt::format(R"(, "{}": {{"const": 1}})", levels);
}

TEST_F(Limits, ReferencesThatUnfold) {
  constexpr std::string_view kToFirst = R"({{"$ref": "#/$defs/0"}})";
  EXPECT_THAT(run_schema(object_of(1, kToFirst, doubling_definitions(30, "anyOf")), "constrained"),
              exits(2, "unsupported", "too many nested parts"));
  EXPECT_THAT(run_schema(object_of(9'000, kToFirst, doubling_definitions(13, "anyOf")), "constrained"),
              exits(2, "unsupported", "more than 1000000 parts and values"));
  expect_no_run();
}

TEST_F(Limits, ACycleOrALongChainOfReferencesUnderEveryMethod) {
  const auto schema = [](int links, std::string_view last) {
    return object_of(
        1, R"({{"$ref": "#/$defs/0"}})",
        numbered(R"("{0}": {{"$ref": "#/$defs/{1}"}})", links) + fmt::format(R"(, "{}": {})", links, last));
  };
  for (const char* method : {"baseline", "constrained", "grammar"}) {
    const CommandResult cyclic = run_schema(schema(2, R"({"$ref": "#/$defs/0"})"), method);
    EXPECT_THAT(cyclic, exits(2, "unsupported at #/$defs/0", "back to itself"));
    EXPECT_THAT(cyclic.error_output, testing::Not(HasSubstr("baseline")));
    EXPECT_THAT(run_schema(schema(50'000, "{}"), method), exits(2, "unsupported", "chain of over 64"));
  }
  expect_no_run();
}

TEST_F(Limits, AReferenceToAUrlOrAFileIsNeverRead) {
  LoopbackServer server([](const ServedRequest& /*request*/) { return ServedReply{.body = "{}"}; });
  ASSERT_EQ(::mkfifo((here / "other.json").c_str(), 0600), 0);  // whoever opens it waits for ever
  for (const std::string& target : {server.url() + "/other.json", "file://" + (here / "other.json").string(),
                                    (here / "other.json").string(), std::string("other.json")}) {
    for (const char* method : {"baseline", "constrained", "grammar"}) {
      EXPECT_THAT(run_schema(object_of(1, R"({{"$ref": ")" + target + R"("}})"), method),
                  exits(2, "unsupported at #/properties/f0/$ref", "no URL or file is ever read"));
    }
  }
  EXPECT_THAT(
      run_schema(fmt::format(R"({{"$id": "{}/a.json", "$ref": "b.json"}})", server.url()), "baseline"),
      exits(2, "unsupported at #/$ref"));
  EXPECT_THAT(
      run_schema(fmt::format(R"({{"$defs": {{"unused": {{"$ref": "{}"}}}}}})", server.url()), "baseline"),
      exits(2, "unsupported"));
  EXPECT_THAT(server.take_requests(), IsEmpty());
  expect_no_run();
}

TEST_F(Limits, ATemplateThatLoopsForEverOrMakesAHugeText) {
  const auto growing = [](std::string_view start, std::string_view step, int times, std::string_view use) {
    return fmt::format(
        "{{% set s = namespace(x={}) %}}{{% for i in range({}) %}}{{% set s.x = {} %}}"
        "{{% endfor %}}{{{{ {} }}}}",
        start, times, step, use);
  };
  for (const std::string& source : Words{
           "{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}",
           "{% for i in range(99999) %}{{ 'x' * 99999 }}{% endfor %}",
           growing("'x'", "s.x ~ s.x", 64, "s.x"),
           growing("[1]", "[s.x, s.x]", 64, "s.x"),
           growing("[1]", "[s.x, s.x]", 64, "s.x | tojson"),
           growing("1", "s", 1, "s"),
           growing("1", "s", 1, "s | tojson"),
           growing("1", "[[[[s.x]]]]", 99'999, "s.x"),
           "{{ '{:9999999999}'.format(1) }}",
           growing("[1]", "[s.x, s.x]", 64, "1 | tojson(indent=s.x)"),
       }) {
    EXPECT_THAT(run_template(source), exits(2, "chat_template.jinja", "does not come to an end")) << source;
  }
  EXPECT_THAT(run_template("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"), exits(2, "recursion"));
  EXPECT_THAT(run_template("{{ 'x' * 17000000 }}"), exits(2, "chat_template.jinja", "more than 16 MiB"));
  EXPECT_THAT(run_template("{{ range(99999) | list | tojson(indent=' ' * 999999) }}"),
              exits(2, "chat_template.jinja", "more than 16 MiB"));
  EXPECT_THAT(run_template(std::string(kMebibyte + 1, 'x')),
              exits(2, "chat_template.jinja", "more than 1 MiB"));
  expect_no_run();
}

TEST_F(Limits, AHugeTextIsNotTokenised) {
  change_suite({{"cases", {{{"id", "book"}, {"context", repeated("a ", 8 * kMebibyte)}}}}});
  EXPECT_THAT(run(), exits(2, "book", "more than 16 MiB"));
}

TEST_F(Limits, ATableThatIsTooWide) {
  EXPECT_THAT(init("wide.csv", "text,label\na,b" + std::string(8 * kMebibyte, ',')),
              exits(2, "wide.csv", "row 2", "16384 columns"));
}

// An archive whose directory lists one packed part under `count` names.
std::string archive_of_twins(const std::string& content, int count) {
  const std::string one = zip_archive({{"000", content}});
  const std::size_t entry_at = one.rfind("PK\x01\x02");
  const std::size_t end_at = one.rfind("PK\x05\x06");
  std::string directory;
  for (int i = 0; i < count; ++i) {
    directory += fmt::format("{}{:03}", one.substr(entry_at, end_at - entry_at - 3), i);
  }
  std::string end = one.substr(end_at);
  const auto put = [&](std::size_t at, std::size_t number) {
    end[at] = static_cast<char>(number % 256);
    end[at + 1] = static_cast<char>(number / 256);
  };
  put(8, count);
  put(10, count);
  put(12, directory.size());
  return one.substr(0, entry_at) + directory + end;
}

TEST_F(Limits, AWorkbookThatUnpacksOrSpreadsTooFar) {
  EXPECT_THAT(init("packed.xlsx", archive_of_twins(std::string(16 * kMebibyte, ' '), 999)),
              exits(2, "packed.xlsx", "unpacks to more than 1 GiB"));

  std::string far_apart;
  std::string below_a_long_text = sheet_cells(Json::array({Json::array({std::string(kMebibyte, 'x'), 1})}));
  for (std::size_t row = 2; row < 20'000; ++row) {
    far_apart += sheet_cells(Json::array({Json::array({1})}), row, 16'000);
    below_a_long_text += sheet_cells(Json::array({Json::array({1})}), row, 1);
  }
  EXPECT_THAT(init("sparse.xlsx", test_workbook({{"s", far_apart}}), {.mebibytes = 2000}),
              exits(2, "sparse.xlsx", "50000000 cells"));
  EXPECT_THAT(init("merged.xlsx", test_workbook({{"s", below_a_long_text, "A1:A20000"}}), kRoomy),
              exits(2, "merged.xlsx", "1 GiB of text"));
}

TEST_F(Limits, ARunnerWhoseLineNeverEnds) {
  here.write_json("route.json",
                  {{"name", "zeros"}, {"kind", "libtorch"}, {"command", Words{"cat", "/dev/zero"}}});
  EXPECT_THAT(run({}, kRoomy), exits(3, "a line of over 256 MiB"));
  expect_no_run();
}

TEST_F(Limits, AServerWhoseReplyGoesOnAndOn) {
  change_suite({{"cases", {{{"context", "x"}}}}, {"warmups", 0}, {"repeats", 1}, {"methods", {"baseline"}}});
  struct Flood {
    int status;
    bool stream;
    std::string piece;
  };
  for (const Flood& flood : {Flood{200, false, " "}, Flood{200, true, "data: "},
                             Flood{200, true, ": ping\n\n"}, Flood{400, false, " "}}) {
    FakeInference fake;
    fake.tamper = [&](const ServedRequest& /*request*/, ServedReply& reply) {
      reply = {.status = flood.status, .stream = [&](const ServedReply::Send& send) {
                 const std::string block = repeated(flood.piece, 65536 / flood.piece.size());
                 for (std::size_t sent = 0; sent < kGibibyte && send(block);) sent += block.size();
               }};
    };
    here.write_json(
        "route.json",
        {{"name", "flood"}, {"kind", "llama.cpp"}, {"url", fake.server.url()}, {"stream", flood.stream}});
    fs::remove_all(here / "exploratory");
    EXPECT_THAT(run(), exits(3));
    EXPECT_THAT(read_rows(here.only_run()).at(0).value("error", ""), HasSubstr("over 32 MiB"));
    EXPECT_THAT(capped(here, {"audit"}), exits(0));
  }
}

TEST_F(Limits, AHubWhoseListingNeverEnds) {
  int page = 0;
  LoopbackServer hub([&](const ServedRequest& /*request*/) {
    return ServedReply{.headers = {{"Link", fmt::format(R"(</?cursor={}>; rel="next")", ++page)}},
                       .body = "[]"};
  });
  EXPECT_THAT(capped(here, {"manifest", "org/model@" + std::string(40, 'a')},
                     {.environment = {{"HF_ENDPOINT", hub.url()}, {"HF_HUB_OFFLINE", "0"}}}),
              exits(3, "past 1000 pages"));
  EXPECT_EQ(hub.take_requests().size(), 1000);
}

TEST_F(Limits, RecordsThatSwellAreRefusedBeforeTheyAreHeld) {
  const auto init = [&](const std::string& file) {
    return capped(here, {"init", file, "--out", "new.json"});
  };
  const fs::path parquet = source_path("tests/fixtures/parquet");
  EXPECT_THAT(init(parquet / "many-rows.parquet"), exits(2, "5000000 records"));
  EXPECT_THAT(init(parquet / "many-copies.parquet"), exits(2, "1 GiB"));
  EXPECT_THAT(init(here.write("rows.jsonl", repeated("[1]\n", 5'000'001))), exits(2, "5000000 records"));
  EXPECT_THAT(init(here.write("keys.json", "[" + numbered(R"({{"k{0}": 1}})", 8000) + "]")),
              exits(2, "50000000 cells"));
  EXPECT_THAT(init(here.write("torn.json", "[" + repeated(R"({"text": "a", "label": "b"},)", 500'000))),
              exits(2, "not valid JSON"));
}

}  // namespace
}  // namespace assay
