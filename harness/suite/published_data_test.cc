// From a file as it is published, through the suite that `init` drafts, to the cases.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/base/errors.h"
#include "harness/base/gzip.h"
#include "harness/suite/impossible_answers.h"
#include "harness/suite/suite_file.h"
#include "harness/suite/table_suite.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class PublishedData : public testing::Test {
 protected:
  // A line for each case: its text, and its expected answer.
  static std::string lines_of(const Suite& suite) {
    std::string lines;
    for (const Case& item : suite.cases) lines += item.context + " " + dump_compact(item.expected) + "\n";
    return lines;
  }

  std::string read(const std::string& name, std::string_view content, DraftOptions options = {}) {
    options.table = folder_.write(name, content);
    options.suite = folder_ / "s.json";
    draft_ = draft_suite(options);
    suite_ = read_suite_file(folder_.write("s.json", dump_indented(draft_.suite)));
    return lines_of(suite_);
  }
  auto reading(const std::string& name, const std::string& content, const DraftOptions& options = {}) {
    return [=, this] { read(name, content, options); };
  }
  std::string read_by_hand(const std::string& name, std::string_view content, const char* schema) {
    folder_.write(name, content);
    return lines_of(read_suite_file(
        folder_.write("s.json", fmt::format(R"({{"cases": "{}", "schema": {}}})", name, schema))));
  }
  const Json& properties() const { return draft_.suite.at("schema").at("properties"); }
  static std::string parquet(const std::string& name) {
    return read_file(source_path("tests/fixtures/parquet/" + name + ".parquet"));
  }

  TempFolder folder_;
  SuiteDraft draft_;
  Suite suite_;
};

constexpr const char* kThreeCases =
    "It is late {\"label\":\"post\"}\nToo dear {\"label\":\"money\"}\nKöln is far {\"label\":\"post\"}\n";
constexpr const char* kThreeLines = R"({"text": "It is late", "label": "post"}
{"label": "money", "text": "Too dear"}

{"text": "K\u00f6ln is far", "label": "post", "more": {"a": [1]}}
)";
constexpr const char* kThreeLists =
    R"([["It is late", "post"], ["Too dear", "money"], ["Köln is far", "post"]])";
constexpr const char* kLabelSchema =
    R"({"properties": {"label": {"enum": ["post", "money"]}}, "required": ["label"]})";

TEST_F(PublishedData, EveryFormOfRecordsGivesTheSameCases) {
  const std::string list =
      R"([{"text": "It is late", "label": "post"}, {"text": "Too dear", "label": "money"},
                               {"text": "Köln is far", "label": "post"}])";
  EXPECT_EQ(read("a.jsonl", kThreeLines), kThreeCases);
  EXPECT_EQ(read("no-extension", std::string("\xEF\xBB\xBF") + kThreeLines), kThreeCases);
  EXPECT_EQ(read("a.jsonl.gz", gzip(kThreeLines)), kThreeCases);
  EXPECT_EQ(read("a.json", list), kThreeCases);
  EXPECT_EQ(read("a.json", dump_indented(Json::parse(list))), kThreeCases);
  EXPECT_EQ(read("a.json", R"({"version": 1, "data": )" + list + "}"), kThreeCases);
  EXPECT_EQ(read("a.json", kThreeLists), kThreeCases);
  EXPECT_EQ(read("a.jsonl",
                 "[\"It is late\", \"post\"]\r\n[\"Too dear\", \"money\"]\r\n[\"Köln is far\", \"post\"]"),
            kThreeCases);
  EXPECT_EQ(read("a.json", R"([["text", "label"], )" + std::string(kThreeLists + 1)), kThreeCases);
  EXPECT_EQ(read_by_hand("a.jsonl", kThreeLines, kLabelSchema), kThreeCases);
  EXPECT_EQ(read_by_hand("a.json", list, kLabelSchema), kThreeCases);
}

TEST_F(PublishedData, OneOfSeveralSplitsMustBeNamed) {
  const std::string splits = fmt::format(R"({{"train": [["a", "b"]], "test": {}}})", kThreeLists);
  EXPECT_THAT(reading("a.json", splits), throws<InputError>(R"("train" (1), "test" (3))", "--split"));
  EXPECT_THAT(reading("a.json", splits, {.split = "tset"}), throws<InputError>("no split", "test"));
  EXPECT_THAT(reading("a.jsonl", kThreeLines, {.split = "test"}), throws<InputError>("has splits"));
  EXPECT_EQ(read("a.json", splits, {.split = "test"}), kThreeCases);
}

TEST_F(PublishedData, BadRecordsAndOtherKindsOfFileAreNamed) {
  const std::string good = "{\"text\": \"a\", \"label\": \"x\"}\n";
  EXPECT_THAT(reading("a.jsonl", good + R"({"text": "b", "label": NaN})"),
              throws<InputError>("line 2, column 24"));
  EXPECT_THAT(reading("a.jsonl", good + R"({"text": "b", "text": "c"})"),
              throws<InputError>("line 2", "twice"));
  EXPECT_THAT(reading("a.jsonl", good + R"(["b", "x"])"), throws<InputError>("line 2", "no record"));
  EXPECT_THAT(reading("a.json", "[" + good + "," + good), throws<InputError>("not valid JSON"));
  EXPECT_THAT(reading("a.json", R"({"text": {"0": "a"}, "label": {"0": "x"}})"),
              throws<InputError>("orient"));
  EXPECT_THAT(reading("a.csv", "version https://git-lfs.github.com/spec/v1\n"),
              throws<InputError>("git lfs pull"));
  EXPECT_THAT(reading("a.parquet", "<!DOCTYPE html>"), throws<InputError>("web page"));
  EXPECT_THAT(reading("a", "ARROW1"), throws<InputError>("Arrow"));
  EXPECT_THAT(reading("a.zip", "PK\x03\x04 train.csv"), throws<InputError>("zip archive"));
}

TEST_F(PublishedData, AChatsLastAnswerIsTheLabelAndItsSharedSystemTurnTheInstruction) {
  const auto chat = [](const char* system, const char* text, const Json& answer) {
    return fmt::format(
        R"({{"messages": [{{"role": "system", "content": "{}"}}, {{"role": "user", "content": "{}"}}, )"
        R"({{"role": "assistant", "content": {}}}]}})"
        "\n",
        system, text, dump_compact(answer));
  };
  const char* post = R"({"label": "post"})";
  EXPECT_EQ(
      read("a.jsonl", chat("Sort.", "It is late", post) + chat("Sort.", "Too dear", R"({"label": "money"})") +
                          chat("Sort.", "Köln is far", post)),
      kThreeCases);
  EXPECT_THAT(suite_.instruction, testing::StartsWith("Sort.\nRead"));
  EXPECT_EQ(read("a.jsonl", chat("One", "a", "yes") + chat("Two", "b", "no")),
            "One\n\na {\"completion\":true}\nTwo\n\nb {\"completion\":false}\n");
  EXPECT_EQ(
      read("a.jsonl",
           "{\"prompt\": \"a\", \"completion\": \" x\\n\"}\n{\"prompt\": \"b\", \"completion\": \" z\"}"),
      "a {\"completion\":\"x\"}\nb {\"completion\":\"z\"}\n");
}

TEST_F(PublishedData, AFileWithoutHeadingsIsNoticedAndLosesNoRow) {
  const std::string news =
      "2,Oil is up,It rose a lot\n1,Town wins,They played well\n2,Gold falls,It fell a bit\n1,City lose,They "
      "were poor\n";
  EXPECT_THAT(reading("a.csv", news), throws<InputError>("--no-header"));
  EXPECT_THAT(reading("a.csv", news, {.text_columns = {"2"}}), throws<InputError>("--no-header"));
  EXPECT_THAT(
      reading("a.tsv",
              "This first label comes only once\tz\nSo it goes\ta\nOn and on\ta\nNo end\tb\nAt all\tb\n"),
      throws<InputError>("--no-header"));
  EXPECT_THAT(read("a.csv", news, {.has_header = false}),
              testing::StartsWith("Oil is up\n\nIt rose a lot {\"label\":2}\nTown"));
  EXPECT_THAT(read("a.csv", news, {.has_header = false, .text_columns = {"3"}, .fields = {"1"}}),
              testing::StartsWith("It rose a lot {"));
  EXPECT_EQ(suite_.cases.size(), 4U);
}

TEST_F(PublishedData, ACommaInEveryTextIsNotTheSeparator) {
  for (const char separator : {'\t', ';'}) {
    EXPECT_EQ(
        read("a.txt",
             fmt::format("ham{0}Ok then, at six\nspam{0}Free entry, text WIN\nham{0}No, not yet", separator),
             {.has_header = false})
            .substr(0, 32),
        "Ok then, at six {\"label\":\"ham\"}\n");
  }
}

TEST_F(PublishedData, ExportsWhoseColumnsMisleadAreReadOrRefused) {
  EXPECT_EQ(read("a.json", fmt::format(R"({{"columns": ["text", "label"], "index": [0, 1, 2], "data": {}}})",
                                       kThreeLists)),
            kThreeCases);
  EXPECT_EQ(
      read("a.jsonl", R"({"instruction": "Sort", "input": "Late", "output": "post", "text": "Sort Late post"}
                               {"instruction": "Sort this", "input": "", "output": "money", "text": "Sort this money"})",
           {.fields = {"output"}}),
      "Sort\n\nLate {\"output\":\"post\"}\nSort this {\"output\":\"money\"}\n");
  EXPECT_THAT(reading("a.json", R"([{"data": {"text": "a"}, "annotations": [], "total_annotations": 1}])"),
              throws<InputError>("JSON-MIN"));
  EXPECT_THAT(reading("a.jsonl", R"({"text": "a", "label": "post", "answer": "reject"})"),
              throws<InputError>("Prodigy"));
  EXPECT_THAT(reading("a.tsv", "text\tanswer\na\t{'x': 1}\nb\t{'x': 1}\nc\t{'x': 2}"),
              throws<InputError>("json.dumps"));
}

TEST_F(PublishedData, ASuiteWrittenByHandHoldsRecordsToItsSchema) {
  const char* schema =
      R"({"properties": {"label": {"enum": ["post", "money"]}, "urgent": {"type": "boolean", "default": false}}})";
  EXPECT_EQ(read_by_hand("a.jsonl", R"({"text": "a", "label": "POST"})", schema),
            "a {\"label\":\"post\",\"urgent\":false}\n");
  EXPECT_EQ(read_by_hand("a.csv", "text,label\na,post", schema), "a {\"label\":\"post\",\"urgent\":false}\n");
  EXPECT_THAT(read_by_hand("a.parquet", parquet("zstd"), schema),
              testing::StartsWith("It came late {\"label\":\"post\""));
  EXPECT_THAT([&] { read_by_hand("a.jsonl", R"({"text": "a", "label": "pots"})", schema); },
              throws<InputError>("line 1", "pots"));
  EXPECT_THAT([&] { read_by_hand("a.csv", "text,label,urgnet\na,post,yes", schema); },
              throws<InputError>("no column \"urgent\""));
  read_by_hand(
      "a.jsonl",
      R"({"messages": [{"role": "system", "content": "Sort."}, {"role": "user", "content": "a"}], "label": "post"})",
      schema);
  EXPECT_THAT(read_suite_file(folder_ / "s.json").instruction, testing::StartsWith("Sort.\nRead"));
}

TEST_F(PublishedData, AHeadingWithACommaIsStillOneTextColumn) {
  EXPECT_EQ(read("a.csv", "\"why, how\",ok\na,yes\nb,no\n", {.text_columns = {"why", "how"}}),
            "a {\"ok\":true}\nb {\"ok\":false}\n");
}

TEST_F(PublishedData, TwoIdColumnsAndRepeatedIdsAreSettledByAFlag) {
  const char* table = "ID,id,text,ok\n7,1,a,yes\n8,1,b,no\n9,2,c,no\n";
  EXPECT_THAT(reading("a.csv", table), throws<InputError>("--id ID", "--no-id"));
  EXPECT_THAT(reading("a.csv", table, {.id_column = "id"}), throws<InputError>("duplicate id", "--no-id"));
  read("a.csv", table, {.id_column = "ID"});
  EXPECT_EQ(suite_.cases.back().id, "9");
  EXPECT_EQ(properties().size(), 1U);
  read("a.csv", table, {.has_ids = false});
  EXPECT_EQ(suite_.cases.back().id, "3");
  EXPECT_EQ(properties().size(), 1U);
}

TEST_F(PublishedData, SeveralLabelsBecomeABooleanEachHoweverTheyAreWritten) {
  using Cells = std::array<const char*, 3>;
  for (const auto& [both, first, second] :
       {Cells{"a;b", "a", "B"}, Cells{"b | a", "a", "b"}, Cells{"a, b", "a", "b"},
        Cells{R"(["a", "b"])", R"(["a"])", R"(["b"])"}, Cells{"['a', 'b']", "['a']", "['b']"},
        Cells{"a#b", "a", "b"}, Cells{R"({"choices": ["a", "b"]})", "a", "b"},
        Cells{"[np.str_('a'), np.str_('b')]", "[np.str_('a')]", "[np.str_('b')]"},
        Cells{"['a' 'b']", "['a']", "['b']"}, Cells{"('a', 'b')", "('a',)", "('b',)"}}) {
    EXPECT_EQ(read("a.tsv", fmt::format("text\ttags\nw\t{}\nx\t{}\ny\t{}\nz\t\n", both, first, second)),
              "w {\"a\":true,\"b\":true}\nx {\"a\":true,\"b\":false}\ny {\"a\":false,\"b\":true}\nz "
              "{\"a\":false,\"b\":false}\n")
        << both;
    EXPECT_THAT(suite_.multi_label, testing::ElementsAre("a", "b"));
  }
  EXPECT_EQ(read("a.jsonl", "{\"text\": \"x\", \"tags\": [10, 2]}\n{\"text\": \"y\"}", {.fields = {"tags"}}),
            "x {\"2\":true,\"10\":true}\ny {\"2\":false,\"10\":false}\n");
  folder_.write("a.jsonl", R"({"text": "x", "tags": [3]})");
  EXPECT_THAT([&] { read_suite_file(folder_ / "s.json"); },
              throws<InputError>("line 1", "\"3\" is not one of"));
}

TEST_F(PublishedData, ALabelWithACommaInItStaysOne) {
  read("a.tsv", "text\tanswer\na\tYes, often\nb\tYes, rarely\nc\tNever\nd\tYes, often\n");
  EXPECT_EQ(properties().at("answer").at("enum").size(), 3U);
  const char* scale = "text\tmark\na\t1\nb\t1,5\nc\t2\nd\t2,5\ne\t5\nf\t1,5\n";
  read("a.tsv", scale, {.fields = {"mark"}, .keep_odd = {"mark"}});
  EXPECT_TRUE(properties().contains("mark"));
  read("a.tsv", scale);
  EXPECT_THAT(draft_.warnings, Contains(HasSubstr("--multi-label mark")));
  read("a.tsv", scale, {.multi_label = {"mark"}});
  EXPECT_EQ(properties().size(), 3U);
}

TEST_F(PublishedData, TwoListsMayShareALabel) {
  EXPECT_EQ(read("a.tsv", "text\tp\tq\nx\ta;b\tb\ny\ta\tb;c\nz\tb\tc\n").substr(0, 46),
            "x {\"a\":true,\"p_b\":true,\"q_b\":true,\"c\":false}\ny");
}

TEST_F(PublishedData, ClassNumbersGetTheirNamesOrAWarning) {
  const char* numbered = "text,label\nIt is late,0\nToo dear,1\nKöln is far,0\n";
  read("a.csv", numbered);
  EXPECT_THAT(draft_.warnings, Contains(HasSubstr("--names FILE")));
  for (const auto& [name, names] : std::initializer_list<std::pair<const char*, const char*>>{
           {"n.txt", "post\r\nmoney\r\n"},
           {"n.txt", "1: money\n0: post"},
           {"n.csv", "id;name\n0;post\n1;money"},
           {"n.txt", "# The classes\nlabel\n- post\n- \"money\""},
           {"n.txt", "money\t1\npost\t0"},
           {"n.txt", "money 1\npost 0"},
           {"n.csv", "Our classes\n\nid,name\n0,post\n1,money"},
           {"n.txt", "['post', 'money']"},
           {"n.txt", "0 - post\n1. money"},
           {"n.csv", "0,post,late\n1,money,dear"},
           {"n.json", R"([{"id": 1, "name": "money"}, {"id": 0, "name": "post"}])"},
           {"n.json", R"(["post", "money"])"},
           {"n.json", R"({"post": 0, "money": 1})"},
           {"n.json", R"({"model_type": "bert", "id2label": {"0": "post", "1": "money"}})"},
           {"n.json", R"({"label": ["post", "money"]})"}}) {
    EXPECT_EQ(read("a.csv", numbered, {.names = folder_.write(name, names)}), kThreeCases) << names;
    EXPECT_THAT(draft_.warnings, Not(Contains(HasSubstr("--names"))));
  }
  EXPECT_EQ(read("a.csv", "text,label,label_text\nIt is late,7,post\nToo dear,3,money\nKöln is far,7,post\n"),
            kThreeCases);

  const char* from_one = "text,label\nIt is late,1\nToo dear,2\nKöln is far,1\n";
  EXPECT_EQ(read("a.csv", from_one, {.names = folder_.write("n.txt", "post\nmoney")}), kThreeCases);
  read("a.csv", from_one, {.names = folder_.write("n.txt", "1 star\n2 stars")});
  EXPECT_EQ(suite_.cases.front().expected.at("label"), "1 star");
  EXPECT_THAT(reading("a.csv", from_one, {.names = folder_.write("n.txt", "a\nb\nc")}),
              throws<InputError>("from 0 or from 1"));
  EXPECT_THAT(reading("a.csv", numbered, {.names = folder_.write("n.txt", "post")}),
              throws<InputError>("row 3", "class 1 has no name"));
}

TEST_F(PublishedData, DescriptionsReachTheSchema) {
  read("a.jsonl", kThreeLines,
       {.descriptions = folder_.write("d.txt", "label: The desk\npost: late, or lost\npots: x\n")});
  EXPECT_EQ(properties()["label"]["description"], "The desk; post: late, or lost");
  EXPECT_THAT(draft_.warnings, Contains(HasSubstr("\"pots\"")));
  const fs::path ontology = folder_.write("d.json", R"({"slots": {"a": {"description": "no"}},
      "tags": {"a": {"description": "Is it a?", "domain": ["all"]}, "b": "Is it b?"}})");
  read("a.tsv", "text\ttags\nx\ta;b\ny\ta\n", {.descriptions = ontology});
  EXPECT_EQ(properties()["a"]["description"], "Is it a?");
  EXPECT_THAT(draft_.warnings, Not(Contains(HasSubstr("description"))));
  EXPECT_THAT(reading("a.jsonl", kThreeLines, {.descriptions = ontology}),
              throws<InputError>("none of those"));
}

TEST_F(PublishedData, ParquetGivesItsRowsAndClassNamesInEachCompression) {
  for (const char* compression : {"none", "snappy", "gzip", "zstd", "lz4"}) {
    EXPECT_EQ(read("a", parquet(compression)), R"(It came late {"label":"post","calm":true,"cross":false}
Charged twice {"label":"money","calm":true,"cross":true}
Köln is far {"label":"post","calm":false,"cross":false}
No label yet {"calm":false,"cross":false}
)") << compression;
    EXPECT_EQ(properties()["label"]["enum"], Json::parse(R"(["post", "money", "other"])"));
  }
  EXPECT_THAT(reading("a", parquet("brotli")), throws<InputError>("brotli", "Snappy"));
}

TEST_F(PublishedData, ADamagedParquetFileIsRefused) {
  EXPECT_THAT(reading("a", parquet("snappy").substr(0, 500)),
              throws<InputError>("cannot be read as Parquet"));
}

constexpr const char* kFormSchema = R"({"type": "object", "required": ["total", "items"], "properties": {
    "total": {"type": "number"}, "day": {"type": "string", "default": "today"}, "note": {"type": "string"},
    "items": {"type": "array", "items": {"type": "string"}}}})";

TEST_F(PublishedData, AnAnswerMayStandUnderAnyKeyInAStringOrInTheRecordItself) {
  const DraftOptions options{.schema = folder_.write("form.json", kFormSchema)};
  const char* expected = "A pen {\"total\":4.5,\"items\":[\"1\"],\"day\":\"today\",\"note\":null}\n";
  EXPECT_EQ(read("a.jsonl", R"({"text": "A pen", "gold": {"total": 4.5, "items": ["1"]}, "meta": {"a": 1}})",
                 options),
            expected);
  EXPECT_EQ(draft_.suite["methods"], Json::parse(R"(["baseline", "grammar"])"));
  EXPECT_THAT(impossible_answers(suite_), IsEmpty());
  EXPECT_EQ(read("a.jsonl", R"({"text": "A pen", "total": 4.5, "items": ["1"], "note": null})", options),
            expected);
  EXPECT_EQ(read("a.csv", "text,y\nA pen,\"{\"\"total\"\": 4.5, \"\"items\"\": [\"\"1\"\"]}\"\n", options),
            expected);
  EXPECT_EQ(
      read_by_hand("a.jsonl", R"({"context": "A pen", "gold": {"total": 4.5, "items": ["1"]}})", kFormSchema),
      expected);
  EXPECT_EQ(read("a", parquet("nested"), options),
            "It came late {\"total\":0.1,\"day\":\"2024-01-31\",\"items\":[\"pen\"],\"note\":null}\n");
}

TEST_F(PublishedData, AnAnswerThatBreaksTheSchemaIsNamedAndIsNoExample) {
  const char* records =
      "{\"text\": \"a\", \"expected\": {\"total\": \"x\", \"items\": []}}\n"
      "{\"text\": \"b\", \"expected\": {\"total\": 1, \"items\": []}}";
  read("a.jsonl", records, {.schema = folder_.write("form.json", kFormSchema), .examples = 1});
  EXPECT_THAT(draft_.warnings, Contains(HasSubstr("breaks the schema, first line 1")));
  EXPECT_EQ(suite_.examples->front().context, "b");
  EXPECT_THAT(reading("a.jsonl", records), throws<InputError>("--schema"));
}

TEST_F(PublishedData, ACaseWithAMisspeltKeyIsNotTakenForARecord) {
  EXPECT_THAT(
      [&] { read_by_hand("a.jsonl", R"({"context": "a", "expectd": {"label": "post"}})", kLabelSchema); },
      throws<InputError>("did you mean \"expected\""));
}

TEST_F(PublishedData, TheHotelsOfNluPlusPlusAreReadAsTheyAre) {
  const std::optional<fs::path> file = shared_path("data/nlupp/hotels-fold0.json");
  if (!file) GTEST_SKIP() << "needs ../shared";
  read("hotels.json", read_file(*file), {.fields = {"intents"}});
  const Json records = read_json_file(*file);
  ASSERT_EQ(suite_.cases.size(), records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Json& expected = suite_.cases[i].expected;
    const Json& intents = json_member(records[i], "intents");
    EXPECT_EQ(expected.size(), properties().size());
    EXPECT_EQ(std::ranges::count(expected, Json(true)), std::ssize(intents));
    for (const Json& intent : intents) EXPECT_EQ(expected.at(plain_text(intent)), true);
  }
}

}  // namespace
}  // namespace assay
