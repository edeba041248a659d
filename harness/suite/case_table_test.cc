#include "harness/suite/case_table.h"

#include "harness/base/errors.h"
#include "harness/suite/suite_file.h"
#include "harness/suite/workbooks_test.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

Json cases_of(std::string_view table, const Json& options = nullptr) {
  const TempFolder folder;
  folder.write("t.csv", table);
  Json suite = Json::parse(R"({"cases": "t.csv", "schema": {"type": "object",
    "properties": {"size": {"enum": ["1", "big", "très gros", "xl", "XL"]}, "urgent": {"type": "boolean"}},
    "required": ["size", "urgent"]}})");
  suite["table"] = options;
  return suite_to_json(read_suite_file(folder.write("s.json", suite.dump())))["cases"];
}

auto reading(const std::string& table, const Json& options = nullptr) {
  return [table, options = Json::array({options})] { cases_of(table, options[0]); };
}

std::string cells(std::string_view rows, std::size_t number = 1, std::size_t column = 0) {
  return sheet_cells(Json::parse(rows), number, column);
}

Json clean_cases() {
  return Json::parse(
      R"([{"id": "1", "context": "Köln, 5 €", "expected": {"size": "très gros", "urgent": true}},
                         {"id": "2", "context": "b", "expected": {"size": "1", "urgent": false}}])");
}

TEST(CaseTable, GivesTheSameCasesHoweverItWasSaved) {
  const Json expected = Json::parse(R"([
    {"id": "1", "context": "Say \"hi\",\nnow", "expected": {"size": "1", "urgent": true}},
    {"id": "2", "context": "부산", "expected": {"urgent": false}}])");
  EXPECT_EQ(cases_of("context,size,urgent\n\"Say \"\"hi\"\",\nnow\",1,true\n부산,,false"), expected);
  EXPECT_EQ(cases_of("\xEF\xBB\xBF Text ;SIZE;urgent;note\r\n\"Say \"\"hi\"\",\r\nnow\"; "
                     "1;YES\r\n;;\r\n\r\n부산;;0;x\r\n"),
            expected);
  EXPECT_EQ(cases_of("urgent\tsize\ttext\nTRUE\t1\t\"Say \"\"hi\"\",\nnow\"\nNo\t\t부산\n"), expected);
}

TEST(CaseTable, ReadsWhatSpreadsheetsAndPeopleAdd) {
  for (const char* table : {
           "Tickets, March, all teams\n\ntext;size;urgent\nKöln, 5 €;très gros;y\nb;1;n\n",
           "sep=|\r\ntext|size|urgent\r\nKöln, 5 €|très gros|WAHR\r\nb|1|FALSCH\r\n",
           ";;;;;\n;Export;;;;\n;text;size;urgent;;\n;Köln, 5 €;très gros;1.0;;\n;b;1;0.0;;\n;\u00A0;;;;\n",
           "text\u00A0;\u00A0Size;urgent\nKöln, 5 €;TRE\u0300S\u00A0 gros;yes\u00A0\nb;1;no\n",
           "text;size;urgent\rKöln, 5 €;très gros;1\rtext;size;urgent\rb;1;0\r",
           "text;size;urgent\r\nK\xF6ln, 5 \x80;tr\xE8s gros;1\r\nb;1;0\r\n",
       }) {
    EXPECT_EQ(cases_of(table), clean_cases()) << table;
  }
  std::string utf16;
  for (const char16_t unit :
       std::u16string(u"\uFEFFtext\tsize\turgent\r\nKöln, 5 €\ttrès gros\t1\r\nb\t1\t0")) {
    utf16 += {static_cast<char>(unit % 256), static_cast<char>(unit / 256)};
  }
  EXPECT_EQ(cases_of(utf16), clean_cases());
}

TEST(CaseTable, RefusesWhatIsAmbiguousWithTheSpreadsheetsRowAndColumn) {
  EXPECT_THAT(reading("text,size,urgent\r\n\"a\nb\",1,no\r\n\r\nc,bug,no\r\n"),
              throws<InputError>("row 4, column B", "\"big\""));
  EXPECT_THAT(reading("sep=;\r\n\r\ntext;size;urgent\r\na;Xl;no\r\n"),
              throws<InputError>("row 3, column B", R"("xl" or "XL")"));
  EXPECT_THAT(reading("id,text,size,urgent\nx,a\n\n\nx,b\n"),
              throws<InputError>("row 5, column A", "duplicate id", "row 2"));
  EXPECT_THAT(reading("size,urgent,text\n1,no,\"open\n1,no,lost\n"),
              throws<InputError>("row 2, column C", "never closed"));
  EXPECT_THAT(reading("size,urgent,text\n1,no,a, b\n"), throws<InputError>("row 2, column D"));
  EXPECT_THAT(reading("text,size,urgnet\na,1,no\n"), throws<InputError>("no column \"urgent\""));
  EXPECT_THAT(reading("text,size,urgent,Size\na,1,no,1\n"), throws<InputError>("column D", "two columns"));
}

TEST(CaseTable, RefusesAnEncodingThatItWouldGarble) {
  EXPECT_THAT(reading("text,size,urgent\nKöln,1,no\nK\xF6ln,1,no\n"), throws<InputError>("line 3", "mixes"));
  EXPECT_THAT(reading("text,size,urgent\n\xCF\xF0\xE8\xE2\xE5\xF2,1,no\n", {{"encoding", "utf8"}}),
              throws<InputError>("line 2", "not UTF-8"));
  EXPECT_THAT(reading("text,size,urgent\na,1,no\n", {{"encoding", "klingon"}}),
              throws<InputError>("\"klingon\" is not a known encoding"));
}

TEST(CaseTable, ReadsAWorkbookWhoseTableStartsAtC5) {
  const std::string table =
      cells(R"([["Tickets"]])", 2) +
      cells(R"([["Text", "size", "urgent"], ["Köln, 5 €", "très gros", true], [], ["b", 1, false, "#REF!"]])",
            5, 2);
  const std::string notes = cells(R"([["term", "meaning"], ["big", "over 2 kg"]])");
  EXPECT_EQ(cases_of(test_workbook({{"Notes", notes}, {"Old", table, "", true}, {"Data", table}})),
            clean_cases());

  const std::string twice = test_workbook({{"May", table}, {"June", table}});
  EXPECT_THAT(reading(twice), throws<InputError>(R"("May", "June")"));
  EXPECT_EQ(cases_of(twice, {{"sheet", "june"}}), clean_cases());
  EXPECT_THAT(reading(twice, {{"sheet", "Juni"}}), throws<InputError>("did you mean \"June\""));
  EXPECT_THAT(reading(twice.substr(0, twice.size() / 2)), throws<InputError>("cannot be read as an .xlsx"));
}

TEST(CaseTable, AMergedLabelHoldsForEachOfItsRows) {
  const std::string table = cells(R"([["text", "size", "urgent"], ["a", "big"], ["b"], ["c"]])");
  const Json cases = cases_of(test_workbook({{"Data", table, "B2:B3"}}));
  EXPECT_EQ(cases[1]["expected"]["size"], "big");
  EXPECT_FALSE(cases[2].contains("expected"));
}

TEST(CaseTable, AnErrorCellIsNoText) {
  const std::string table = cells(R"([["text", "size", "urgent"], ["#NAME?", "big", true]])", 5, 2);
  EXPECT_THAT(reading(test_workbook({{"Data", table}})),
              throws<InputError>("\"Data\": row 6, column C", "#NAME?"));
}

TEST(CaseTable, AnOmittedKeyOfARenamedColumnIsItsDefaultInAnyRow) {
  const TempFolder folder;
  folder.write("t.jsonl", R"({"text": "a", "cur": "USD"}
                             {"text": "b"})");
  const Suite suite = read_suite_file(folder.write("s.json", R"({"cases": "t.jsonl",
    "table": {"text": "text", "columns": {"cur": {"field": "currency"}}},
    "schema": {"type": "object", "properties": {"currency": {"type": "string", "default": "EUR"}}}})"));
  ASSERT_EQ(suite.cases.size(), 2);
  EXPECT_EQ(suite.cases[1].expected, Json::parse(R"({"currency": "EUR"})"));
}

}  // namespace
}  // namespace assay
