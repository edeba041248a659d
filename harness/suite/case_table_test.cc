#include "harness/suite/case_table.h"

#include "harness/base/errors.h"
#include "harness/suite/suite_file.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

Json cases_of(std::string_view table) {
  const TempFolder folder;
  folder.write("t.csv", table);
  return suite_to_json(
      read_suite_file(folder.write("s.json", R"({"cases": "t.csv", "schema": {"type": "object",
    "properties": {"size": {"enum": ["1", "big"]}, "urgent": {"type": "boolean"}},
    "required": ["size", "urgent"]}})")))["cases"];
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

TEST(CaseTable, RefusesWhatIsAmbiguousWithTheSpreadsheetsRowAndColumn) {
  const auto reading = [](const char* table) { return [table] { cases_of(table); }; };
  EXPECT_THAT(reading("text,size,urgent\r\n\"a\nb\",1,no\r\n\r\nc,bug,no\r\n"),
              throws<InputError>("row 4, column B", "\"big\""));
  EXPECT_THAT(reading("id,text,size,urgent\nx,a\n\n\nx,b\n"),
              throws<InputError>("row 5", "duplicate id", "row 2"));
  EXPECT_THAT(reading("size,urgent,text\n1,no,\"open\n1,no,lost\n"),
              throws<InputError>("row 2", "never closed"));
  EXPECT_THAT(reading("size,urgent,text\n1,no,a, b\n"), throws<InputError>("row 2, column D"));
  EXPECT_THAT(reading("text,size,urgnet\na,1,no\n"), throws<InputError>("no column \"urgent\""));
  EXPECT_THAT(reading("text,size,urgent\nK\xF6ln,1,no\n"), throws<InputError>("UTF-8"));
}

}  // namespace
}  // namespace assay
