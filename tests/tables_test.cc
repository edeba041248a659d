#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "harness/base/strings.h"
#include "tests/csv_rows.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Tables : public testing::Test {
 protected:
  CommandResult tables(const Words& more = {}) const { return here.assay(Words{"tables"} + more); }
  fs::path final_run(const Words& more = {}) const { return here.finished_run(Words{"--final"} + more); }

  std::string written(std::string_view name) const {
    EXPECT_THAT(tables(), exits(0));
    return read_file(here / "final" / name);
  }

  std::vector<CsvRow> csv() const { return csv_rows(written("tables.csv")); }

  Workspace here;
};

TEST_F(Tables, WithoutFinalRunsNothingIsWritten) {
  here.finished_run();
  EXPECT_THAT(tables(), exits(0, "no final runs"));
  EXPECT_THAT(tables({"--check"}), exits(0, "no final runs"));
  EXPECT_FALSE(fs::exists(here / "final"));
}

TEST_F(Tables, TheFiguresAreThoseOfTheRows) {
  Json suite = small_suite();
  for (const std::string more : {" Hello.", " Thanks.", " Regards."}) {
    for (Json item : small_suite()["cases"].get<std::vector<Json>>()) {
      item.erase("id");
      item["context"] = item["context"].get<std::string>() + more;
      suite["cases"].push_back(item);
    }
  }
  here.write_json("suite.json", suite);
  here.script({{"slowdown_ms", 0.1}});
  std::map<std::string, std::vector<double>> ms;
  for (const Json& row : read_rows(final_run({"--repeats", "2"}))) {
    if (row["warmup"] == false) ms[row["method"]].push_back(row["latency_ms"]);
  }
  const auto mean = [&](const char* method) {
    return std::reduce(ms[method].begin(), ms[method].end()) / 24;
  };
  std::vector<double>& sorted = ms["constrained"];
  std::ranges::sort(sorted);

  std::vector<CsvRow> rows = csv();
  ASSERT_EQ(rows.size(), 2U + (12 * 2));
  CsvRow& row = rows[1];
  const auto number = [&](const char* key) { return std::stod(row[key]); };
  EXPECT_EQ(row["method"] + row["case"] + " " + row["n"], "constrained 24");
  EXPECT_NEAR(number("latency_mean_ms"), mean("constrained"), 1e-6);
  EXPECT_NEAR(number("latency_median_ms"), (sorted[11] + sorted[12]) / 2, 1e-6);
  EXPECT_NEAR(number("latency_p95_ms"), (0.15 * sorted[21]) + (0.85 * sorted[22]), 1e-6);
  EXPECT_NEAR(number("latency_max_ms"), sorted.back(), 1e-6);
  EXPECT_NEAR(number("speedup"), mean("baseline") / mean("constrained"), 1e-6);
  EXPECT_LT(number("speedup_low"), number("speedup"));
  EXPECT_GT(number("speedup_high"), number("speedup"));
  EXPECT_EQ(row["answer_accuracy"], "0.333333");
  EXPECT_EQ(rows[3]["case"] + " " + rows[3]["answer_accuracy"], "charged 1.000000");
  EXPECT_THAT(written("TABLES.md"), HasSubstr(fmt::format("{:.2f}× ({:.2f}× to {:.2f}×)", number("speedup"),
                                                          number("speedup_low"), number("speedup_high"))));
}

TEST_F(Tables, TooFewCasesOrRowsGiveRawValuesAndTheReason) {
  final_run();
  CsvRow row = csv().at(1);
  EXPECT_EQ(row["latency_p95_ms"] + row["speedup_low"], "");
  EXPECT_EQ(split(row["raw_latencies_ms"], ' ').size(), 6U);
  EXPECT_THAT(written("TABLES.md"), AllOf(HasSubstr("too few for an interval"), HasSubstr("**No p95:**")));
}

TEST_F(Tables, TheyAreTheSameAnywhereAndLeaveExploratoryRunsOut) {
  final_run();
  final_run({"--label", "other"});
  const TempFolder elsewhere;
  fs::copy(here / "final", elsewhere / "final", fs::copy_options::recursive);
  ASSERT_THAT(tables({"--root", elsewhere.path()}), exits(0, "2 final runs"));
  here.finished_run({"--label", "faster"});
  for (const char* name : {"TABLES.md", "tables.csv", "comparisons.json"}) {
    EXPECT_EQ(written(name), read_file(elsewhere / "final" / name));
  }
}

TEST_F(Tables, CheckWritesNothingAndNamesEachFile) {
  final_run();
  EXPECT_THAT(tables({"--check"}), exits(1, "TABLES.md", "tables.csv", "comparisons.json"));
  EXPECT_FALSE(fs::exists(here / "final/TABLES.md"));
  const std::string edited = replace_all(written("TABLES.md"), "33.3%", "93.3%");
  EXPECT_THAT(tables({"--check"}), exits(0, "up to date"));
  here.write("final/TABLES.md", edited);
  const Json verdict = Json::parse(tables({"--check", "--json"}).output);
  EXPECT_EQ(verdict["ok"], false);
  EXPECT_THAT(verdict["failures"].get<Words>(), testing::ElementsAre(HasSubstr("TABLES.md")));
  EXPECT_EQ(read_file(here / "final/TABLES.md"), edited);
}

TEST_F(Tables, NothingIsPublishedFromARunThatFailsItsAudit) {
  write_file_atomically(final_run() / "extra.txt", "");
  EXPECT_THAT(tables(), exits(1, "extra.txt", "not written"));
  EXPECT_FALSE(fs::exists(here / "final/TABLES.md"));
}

TEST_F(Tables, ASupersededRunIsListedWithTheReasonAndNoFigures) {
  const std::string old = final_run().filename();
  const std::string current = final_run({"--supersede", "a backup was running"}).filename();
  EXPECT_THAT(written("TABLES.md"),
              HasSubstr(fmt::format("| small/{} | small/{} | a backup was running |", old, current)));
  for (const CsvRow& row : csv()) EXPECT_EQ(row.at("run"), "small/" + current);
}

TEST_F(Tables, AnUnfinishedFinalIsListedWithNoFigures) {
  unseal(final_run(), 12);
  final_run({"--label", "other"});
  CsvRow row = csv().at(0);
  EXPECT_EQ(row["status"] + row["n"] + row["latency_mean_ms"], "unfinished");
  EXPECT_THAT(written("TABLES.md"), AllOf(HasSubstr("This run is unfinished"), HasSubstr("Not compared")));
}

TEST_F(Tables, ASuiteThatIsReportedByCaseIsNeverPooled) {
  Json suite = small_suite();
  suite["report_by_case"] = true;
  here.write_json("suite.json", suite);
  final_run();
  final_run({"--label", "other"});
  const std::vector<CsvRow> rows = csv();
  EXPECT_EQ(rows.size(), 12U);
  for (const CsvRow& row : rows) EXPECT_NE(row.at("case"), "");
  EXPECT_EQ(Json::parse(written("comparisons.json"))["pairs"].at(0)["latency_ratio"]["value"], nullptr);
}

TEST_F(Tables, WarningsAndSlowRowsStandBesideTheFigures) {
  here.script({{"tokens", TokenIds(64, 70)}, {"slowdown_ms", 1000}});
  final_run({"--repeats", "3"});
  const std::string page = written("TABLES.md");
  EXPECT_THAT(page,
              AllOf(HasSubstr("× (!) token-limit |"), HasSubstr("not a fair one"), HasSubstr("Slow rows")));
  CsvRow row = csv().at(0);
  EXPECT_EQ(row["n"], "9");
  EXPECT_THAT(row["notes"], HasSubstr("hit the token limit"));
}

TEST_F(Tables, PairsShowTheirChangedTexts) {
  final_run({"--label", "a"});
  here.script({{"prefer_last", true}, {"source", "1"}});
  final_run({"--label", "b"});
  const Json pair = Json::parse(written("comparisons.json"))["pairs"].at(1);
  EXPECT_EQ(pair["method"], "constrained");
  EXPECT_EQ(pair["answer_changed"], 3);
  EXPECT_EQ(pair["correct_to_wrong"], 1);
  EXPECT_THAT(written("TABLES.md"),
              AllOf(HasSubstr("| constrained | charged | right → wrong: topic, urgent |"),
                    HasSubstr(R"("topic": "shipping")"), HasSubstr("the source differs between runs")));
}

TEST_F(Tables, FinalsOfAnEditedSuiteAreFlaggedAndPairedAsVariants) {
  final_run({"--label", "a"});
  Json suite = small_suite();
  suite["instruction"] = "Answer in JSON.";
  here.write_json("suite.json", suite);
  final_run({"--label", "b"});
  EXPECT_THAT(written("TABLES.md"),
              AllOf(HasSubstr("the suite \"small\" differs"), HasSubstr("differ in their instruction"),
                    Not(HasSubstr("the source differs"))));
}

TEST_F(Tables, WhatAUserOrAModelWroteStaysText) {
  Json suite = small_suite();
  suite["cases"][0]["id"] = "=1+1|<i>\n# x";
  here.write_json("suite.json", suite);
  final_run({"--label", "@a"});
  here.script({{"tokens", here.tokens_for("<img src=x> | ```")}});
  final_run({"--label", "b"});
  EXPECT_THAT(written("TABLES.md"), AllOf(HasSubstr("&lt;img src=x&gt; \\| \\`\\`\\`"), Not(HasSubstr("<")),
                                          Not(HasSubstr("\n# x"))));
  CsvRow row = csv().at(2);
  EXPECT_EQ(row["label"] + " " + row["case"], "'@a '=1+1|<i>\\n# x");
}

}  // namespace
}  // namespace assay
