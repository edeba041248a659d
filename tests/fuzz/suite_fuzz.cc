// The input is a suite file. After a NUL byte may follow its file of cases, as a table or as JSON Lines.
#include <algorithm>
#include <array>
#include <set>

#include "harness/base/errors.h"
#include "harness/suite/suite_file.h"
#include "tests/fuzz/target.h"
#include "tests/support/folders.h"

namespace assay::fuzz {
namespace {

constexpr std::array<std::string_view, 2> kCaseFiles = {"cases.csv", "cases.jsonl"};

// The reader gets plain JSON that names one of kCaseFiles or no file, so it opens nothing else on the
// machine.
std::optional<Suite> try_read(const InputParts& input) {
  static const TempFolder folder;
  try {
    const Json json = parse_json(input.head, "suite.json");
    if (json.contains("cases") && json.at("cases").is_string()) {
      const auto name = json.at("cases").get<std::string>();
      if (std::ranges::count(kCaseFiles, name) == 0) return std::nullopt;
      fs::remove(folder / name);
      folder.write(name, input.attachment.value_or(""));
    }
    fs::remove(folder / "suite.json");  // Some file systems write a truncated file straight to the disk.
    return read_suite_file(folder.write("suite.json", input.head));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool same_case(const Case& a, const Case& b) {
  const auto same_example = [](const Example& x, const Example& y) {
    return x.context == y.context && same_value(x.expected, y.expected);
  };
  return a.id == b.id && a.context == b.context && a.tags == b.tags && same_value(a.expected, b.expected) &&
         same_value(*a.schema, *b.schema) && std::ranges::equal(*a.examples, *b.examples, same_example) &&
         a.media.size() == b.media.size() && a.frozen.has_value() == b.frozen.has_value() &&
         (!a.frozen || a.frozen->ids == b.frozen->ids);
}

bool check(std::string_view input) {
  const std::optional<Suite> suite = try_read(parts_of(input));
  if (!suite) return false;
  const fs::path name = suite->name;
  require(name.has_filename() && name == name.filename() && name != "." && name != "..",
          "a suite's name is one folder's");
  require(suite->generator || !suite->cases.empty(), "a suite has cases");
  std::set<std::string> ids;
  for (const Case& item : suite->cases) {
    require(!item.id.empty() && ids.insert(item.id).second, "each case has an id of its own");
    require(item.schema && item.examples && item.expected.is_object(), "each case is whole");
    require(item.frozen.has_value() == suite->frozen.has_value(),
            "only a frozen suite has ids, for each case");
  }

  // A run folder keeps this text, and an audit must get the same suite from it.
  const std::string text = suite_to_text(*suite);
  const std::optional<Suite> again =
      suite->cases.empty() ? try_read({text}) : read_inlined_suite(parse_json(text, "written"), "written");
  require(again.has_value(), "a written suite can be read");
  require(std::ranges::equal(suite->cases, again->cases, same_case), "written cases read back the same");
  require_same(suite_to_text(*again), text, "a written suite reads back the same");
  require(questions_sha256(*again) == questions_sha256(*suite), "a written suite asks the same questions");
  return true;
}

// With only its first case, to fuzz quickly.
Json shortened(std::string_view file) {
  Json suite = read_json_file(source_path(file));
  if (suite.contains("cases")) suite["cases"] = Json::array({suite["cases"].front()});
  return suite;
}

std::vector<std::string> seeds() {
  std::vector<std::string> all;
  for (const char* file : {"suites/diagnostic.json", "suites/scaling.json", "suites/structured-answers.json",
                           "tests/stored/format-1/frozen.json"}) {
    all.push_back(dump_compact(shortened(file)));
  }

  // What those lack.
  all.emplace_back(
      R"({"model":"org/name","device":"cuda:1","dtype":"float16","attention":"eager","kernels":"reference",)"
      R"("threads":2,"prefix_cache":true,"generated_from":{"lengths":[9],"lowered":{"9":8}},)"
      R"("cases":[{"id":7,"context":"","schema":{},"examples":[{"context":"","expected":1}],"tags":{"t":1}}]})");
  all.emplace_back(
      R"({"schema":{},"cases":[{"media":[{"image":"a.png"},{"audio":{"pattern":"tone","hertz":440,"seconds":1,)"
      R"("sample_rate":8000}},{"video":{"pattern":"ramp","width":4,"height":4,"frames":2},"frame_rate":2}]}]})");
  const auto with_cases = [&](std::string_view keys, std::string_view cases) {
    constexpr std::string_view kSchema =
        R"({"type":"object","properties":{"topic":{"enum":["billing","café",3,null]},"urgent":{"type":"boolean"},)"
        R"("stars":{"type":"integer","minimum":1,"maximum":5},"price":{"type":"number"},"note":{"type":"string"}}})";
    all.push_back(joined(fmt::format(R"({{"schema":{},{}}})", kSchema, keys), cases));
  };
  with_cases(R"("cases":"cases.jsonl")",
             "{\"context\":\"a\",\"expected\":{\"urgent\":true}}\r\n\n{\"context\":\"b\"}");
  with_cases(R"("cases":"cases.jsonl")", R"([{"id":"a","context":"a","expected":{"stars":1}}])");
  with_cases(
      R"("cases":"cases.csv")",
      "\xEF\xBB\xBFid,text,topic,urgent,stars,price,note\r\na,\"Pay, \"\"now\"\"\n\",Billing,yes,5,1.5,x\r\n"
      "b,서울,café,0,,,\r\n");
  with_cases(
      R"("cases":"cases.csv","examples":[{"context":"c","expected":{}}],)"
      R"("table":{"text":"body","sample":2,"seed":1,"leave_out_examples":true})",
      "sep=;\nA "
      "title\nbody;topic;urgent;stars;price;note\na;caf\xE9;WAHR;1;1,5;\nb;3;no;2;;\nc;;;;;\nd;3;;;;\n");
  with_cases(R"("cases":"cases.jsonl","grading":{"/note":["text","date"],"/price":{"tolerance":0.5}})",
             R"({"text":"a","gold":{"price":1,"note":"1 May 2024"}})");
  with_cases(R"("cases":"cases.jsonl","table":{"split":"b","text":[1],"id":false,"answer":2})",
             "{\n"
             R"("a":[[]],"b":[["x",{"stars":1}]]})");
  with_cases(
      R"("cases":"cases.jsonl","table":{"columns":{"l":{"labels":["urgent"],"names":{"1":"urgent"}}}})",
      R"({"messages":[{"role":"user","content":"a"}],"l":"[1]","topic":3,"stars":1,"price":1,"note":"x"})");
  std::string wide = "\xFF\xFE";
  for (const char c : std::string_view("text\ttopic\turgent\tstars\tprice\tnote\na\tbilling\ty\t1\t2\tx\n")) {
    wide += {c, '\0'};
  }
  with_cases(R"("cases":"cases.csv")", wide);
  return all;
}

}  // namespace

Target suite_target() { return {"suite", check, seeds, true}; }

}  // namespace assay::fuzz
