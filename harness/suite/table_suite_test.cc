#include "harness/suite/table_suite.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/base/errors.h"
#include "harness/suite/suite_file.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class TableSuite : public testing::Test {
 protected:
  SuiteDraft draft(std::string_view table, DraftOptions options = {}) const {
    options.table = folder_.write("data/t.csv", table);
    options.suite = folder_ / "suites/s.json";
    SuiteDraft result = draft_suite(options);
    folder_.write("suites/s.json", dump_indented(result.suite));
    return result;
  }
  auto drafting(const char* table, const DraftOptions& options = {}) const {
    return [this, table, options] { draft(table, options); };
  }
  Suite suite() const { return read_suite_file(folder_ / "suites/s.json"); }
  std::multiset<std::string> texts() const {
    std::multiset<std::string> all;
    for (const Case& item : suite().cases) all.insert(item.context);
    return all;
  }
  std::map<std::string, int> counts(const char* field) const {
    std::map<std::string, int> by_label;
    for (const Case& item : suite().cases) ++by_label[item.expected.at(field).dump()];
    return by_label;
  }

  TempFolder folder_;
};

// 60 rows of a, 30 of b and 10 of c; every fifth is urgent.
std::vector<std::string> hundred_rows() {
  std::vector<std::string> rows(100);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = fmt::format("ticket {},{},{}", i, i < 60 ? 'a' : (i < 90 ? 'b' : 'c'), i % 5 == 0);
  }
  return rows;
}

std::string joined(const std::vector<std::string>& rows) {
  return fmt::format("text,topic,urgent\n{}\n", fmt::join(rows, "\n"));
}

TEST_F(TableSuite, InfersEachTypeAndIgnoresWhatIsNoLabel) {
  const SuiteDraft found = draft(
      "Exported by:,Kim\n\n,Customer says, Topic ,Urgent,stars,status,seen,score\n"
      "0,My parcel is late,shipping,TRUE,1,200,2024-01-02,0.5\n"
      "1,Charge me less,billing,no,5.0,404,2024-01-02,0.5\n"
      "2,Where is it,Shipping,1,5,200,2024-01-03,1\n"
      "3,Wrong sum here,billing,,2,200,2024-01-03,1\n");
  EXPECT_EQ(found.texts.front().name, "customer says");
  EXPECT_EQ(found.suite["cases"], "../data/t.csv");
  EXPECT_EQ(found.suite["schema"]["properties"], Json::parse(R"({
    "topic": {"type": "string", "enum": ["billing", "shipping"]}, "urgent": {"type": "boolean"},
    "stars": {"type": "integer", "minimum": 1, "maximum": 5}, "status": {"type": "integer", "enum": [200, 404]}})"));
  EXPECT_EQ(found.ignored.size(), 3U);
  EXPECT_EQ(suite().cases[2].expected,
            Json::parse(R"({"topic": "shipping", "urgent": true, "stars": 5, "status": 200})"));
  EXPECT_FALSE(suite().cases[3].expected.contains("urgent"));
}

TEST_F(TableSuite, AFlagThatIsNeverSetIsAFieldIfNamed) {
  const SuiteDraft found = draft("text,spa,pool\na,no,yes\nb,no,\n", {.fields = {"spa", "pool"}});
  EXPECT_EQ(found.suite["schema"]["required"], Json::parse(R"(["spa", "pool"])"));
  EXPECT_THAT(found.warnings, Contains(HasSubstr("\"pool\" is only ever true or empty")));
}

TEST_F(TableSuite, AsksWhereItCannotTell) {
  const char* two_texts =
      "title,body,topic\nLate again,It is late,a\nToo dear,It is dear,a\nSo good,I like it,b\n";
  EXPECT_THAT(drafting(two_texts), throws<InputError>("--text", R"("title", "body")"));
  EXPECT_EQ(draft(two_texts, {.text_columns = {"Body"}}).fields.size(), 1U);
  const char* no_repeats = "text,who,code\na,Kim,x\nb,Lee,y\n";
  EXPECT_THAT(drafting(no_repeats), throws<InputError>("--fields", "no value comes twice"));
  EXPECT_EQ(draft(no_repeats, {.fields = {"Code"}}).suite["schema"]["required"][0], "Code");
  EXPECT_THAT(drafting("It is late,a\nIt is dear,b\nI like it,a\nNot at all,b\n"),
              throws<InputError>("row 1 looks like a case"));
}

TEST_F(TableSuite, RefusesWhatWouldBecomeAFalseLabelOrCase) {
  EXPECT_THAT(drafting("text,topic\na,x\nb,x\nc,#N/A\n"), throws<InputError>("row 4, column B", "#N/A"));
  EXPECT_THAT(drafting("text,topic\na,x\nb,x\n,y\n"), throws<InputError>("row 4, column A", "no text"));
  EXPECT_THAT(drafting("text,flag\na,yes\nb,no\n", {.examples = 2}), throws<InputError>("no case"));
  EXPECT_THAT(draft("text,topic\na,billing\nb,billing\nc,billing\nd,biling\n").warnings,
              Contains(HasSubstr(R"(row 5, column B: "biling" comes only once)")));
}

TEST_F(TableSuite, AnExampleIsNoCaseAfterTheTableIsSortedOrGainsACopy) {
  std::vector<std::string> rows = hundred_rows();
  draft(joined(rows), {.examples = 3});
  const std::multiset<std::string> before = texts();
  EXPECT_EQ(before.size(), 97U);
  std::multiset<std::string> topics;
  const SharedExamples examples = suite().examples;
  for (const Example& example : *examples) {
    EXPECT_FALSE(before.contains(example.context));
    topics.insert(example.expected.at("topic").get<std::string>());
    rows.push_back(fmt::format("TICKET\u00A0{},a,no", example.context.substr(6)));
  }
  EXPECT_THAT(topics, ElementsAre("a", "b", "c"));
  std::ranges::reverse(rows);
  folder_.write("data/t.csv", joined(rows));
  EXPECT_EQ(texts(), before);
}

TEST_F(TableSuite, ASampleKeepsEachLabelsShareWhateverTheOrderOfTheRows) {
  std::vector<std::string> rows = hundred_rows();
  std::set<std::multiset<std::string>> samples;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    draft(joined(rows), {.sample = 50, .seed = seed});
    EXPECT_THAT(counts("topic"), ElementsAre(Pair("\"a\"", 30), Pair("\"b\"", 15), Pair("\"c\"", 5)));
    EXPECT_EQ(counts("urgent").at("true"), 10);
    samples.insert(texts());
    std::ranges::reverse(rows);
    folder_.write("data/t.csv", joined(rows));
    samples.insert(texts());
  }
  EXPECT_EQ(samples.size(), 5U);
}

TEST_F(TableSuite, ARowOrAnExampleMoreOrLessLeavesTheSampleInPlace) {
  const auto changed_from = [&](const std::multiset<std::string>& before) {
    return std::ranges::count_if(texts(), [&](const std::string& text) { return !before.contains(text); });
  };
  // Labels of two sizes, whose shares all round the same way.
  std::vector<std::string> rows(1500);
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = fmt::format("ticket {},t{},{}", i, i < 1000 ? i % 20 : 20 + (i % 25), i % 7 == 0);
  draft(joined(rows), {.sample = 40});
  const std::multiset<std::string> first = texts();
  draft(joined(rows), {.examples = 9, .sample = 40});
  EXPECT_LE(changed_from(first), 9);
  for (std::size_t step = 0; step < 60; ++step) {
    const std::multiset<std::string> before = texts();
    if (step % 2 == 0) rows.insert(rows.begin(), fmt::format("new {},t{},no", step, step % 45));
    if (step % 2 == 1) rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(step * 23));
    folder_.write("data/t.csv", joined(rows));
    EXPECT_LE(changed_from(before), 1) << step;
  }
}

TEST_F(TableSuite, Banking77GivesTwoOfEachIntent) {
  const std::optional<fs::path> table = shared_path("data/banking77/test.csv");
  if (!table) GTEST_SKIP() << "needs ../shared";
  const SuiteDraft found = draft(read_file(*table), {.examples = 3, .sample = 154});
  EXPECT_EQ(found.rows, 3080U);
  EXPECT_EQ(counts("category").size(), 77U);
  EXPECT_THAT(counts("category"), Each(Pair(testing::_, 2)));
}

TEST_F(TableSuite, ARowThatLeavesAnOptionalFieldEmptyMayBeAnExample) {
  const auto schema = folder_.write("schema.json", R"({"type": "object", "required": ["topic"],
    "properties": {"topic": {"enum": ["a", "b"]}, "note": {"type": "string"}}})");
  draft("text,topic,note\none,a,\ntwo,b,\nthree,a,\nfour,b,\nfive,a,\n", {.schema = schema, .examples = 2});
  const SharedExamples examples = suite().examples;
  std::vector<Json> shown;
  for (const Example& example : *examples) shown.push_back(example.expected);
  EXPECT_THAT(shown, testing::UnorderedElementsAre(Json{{"topic", "a"}}, Json{{"topic", "b"}}));
}

}  // namespace
}  // namespace assay
