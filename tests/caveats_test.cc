// A ratio that could mislead is marked, on the figure itself, in every view.
#include <set>

#include "harness/analysis/figure.h"
#include "tests/views.h"

namespace assay {

// NOLINTNEXTLINE(misc-use-anonymous-namespace,misc-use-internal-linkage): GoogleTest finds it by the type
static void PrintTo(const CaveatSpec& spec, std::ostream* out) { *out << spec.code; }

namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::size_t occurrences(const std::string& text, std::string_view part) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

class Planted : public Views, public testing::WithParamInterface<CaveatSpec> {
 protected:
  // The runs that show the caveat: one for a speed-up, two for a ratio between runs.
  Words plant(std::string_view code) {
    write_json("suite.json", suite_of(12));
    if (code == "token-limit") script({{"tokens", TokenIds(64, 70)}});
    if (code == "failures") script({{"fault", "error"}, {"fault_on", {3}}});
    if (code == "retries" || code == "cache-hits") use_server(server_);
    server_.tamper = [code, seen = std::set<std::string>()](const ServedRequest& request,
                                                            ServedReply& reply) mutable {
      if (code == "cache-hits") {
        reply.body = replace_all(reply.body, R"("cache_n":0)", R"("cache_n":7)");
      } else if (seen.insert(request.headers.at("x-request-id")).second) {
        reply = {.status = 429, .headers = {{"Retry-After", "0"}}};
      }
    };
    if (code == "uneven-cache") {
      server_.tamper = nullptr;
      server_.tokens = tokens_for("}");
      write_json("route.json", {{"name", "served"}, {"kind", "completions"}, {"url", server_.server.url()}});
      return {final_run({"--label", "a", "--prefix-cache"})};
    }
    Words runs = {final_run({"--label", "a"})};
    if (code == "other-hardware") script({{"cpu", "Another CPU"}});
    if (code == "other-hardware" || code == "separate-runs") runs.push_back(final_run({"--label", "b"}));
    return runs;
  }

 private:
  FakeInference server_;
};

TEST_P(Planted, IsMarkedOnTheFigureAndExplainedOnceInAllFiveViews) {
  const std::string code(GetParam().code);
  const Words runs = plant(code);
  const bool between_runs = runs.size() == 2;
  const std::string mark = R"(×[^|]* \(!\) [a-z, -]*)" + code;

  const std::string terminal = printed(Words{between_runs ? "diff" : "show"} + runs);
  const std::string page = markdown();
  const std::string report = html(runs);
  EXPECT_THAT(terminal, ContainsRegex(mark));
  EXPECT_THAT(page, ContainsRegex(mark));
  EXPECT_THAT(report,
              ContainsRegex(R"(× \(!\)(<small>[^<]*</small>)?<small class="caveats">[a-z, -]*)" + code));
  for (const std::string& view : {terminal, page, report})
    EXPECT_EQ(occurrences(view, GetParam().meaning), 1U);

  std::vector<CsvRow> rows = csv();
  std::erase_if(rows, [](const CsvRow& row) { return !row.at("case").empty(); });
  EXPECT_THAT(rows.back()[between_runs ? "latency_ratio_caveats" : "speedup_caveats"], HasSubstr(code));
  EXPECT_EQ(occurrences(rows.back()["notes"], GetParam().meaning), 1U);

  const Json ratio = json(Words{"diff"} + runs).at("pairs").at(0).at("latency_ratio");
  EXPECT_THAT(ratio.at("caveats").get<Words>(), Contains(code));
  EXPECT_THAT(ratio.at("caveat").get<std::string>(), HasSubstr(GetParam().meaning));
  const Json summary = stored_summary(runs.back());
  EXPECT_EQ(summary.at("methods").back().at("speedup_caveats").get<Words>(),
            between_runs ? Words{} : Words{code});
  EXPECT_EQ(summary.at("caveats").contains(code), !between_runs);
  EXPECT_THAT(assay({"audit"}), exits(0));
}

INSTANTIATE_TEST_SUITE_P(Caveats, Planted, testing::ValuesIn(kCaveats),
                         [](const auto& entry) { return replace_all(entry.param.code, "-", "_"); });

using Ratios = Views;

TEST_F(Ratios, ACleanRunHasNoMark) {
  write_json("suite.json", suite_of(12));
  const std::string folder = final_run();
  EXPECT_EQ(stored_summary(folder).at("methods").at("constrained").at("speedup_caveats"), Json::array());
  for (const std::string& view : worded_views(folder))
    EXPECT_THAT(view, Not(ContainsRegex(R"([0-9×)] \(!\))")));
}

TEST_F(Ratios, FailingTheHardHalfIsNoSpeedUpInAnyView) {
  // The n-th request reports 1,000 × n ms, so the later half of the cases are the hard ones.
  write_json("suite.json", suite_of(20));
  script({{"slowdown_ms", 1000}, {"fault", "error"}, {"fault_on", {21, 22, 25, 26, 29, 30, 33, 34, 37, 38}}});
  const std::string folder = final_run();
  std::map<std::string, std::map<std::string, Json>> ms;
  for (const Json& row : read_rows(folder)) ms[row.at("case")][row.at("method")] = row.at("latency_ms");
  double baseline = 0;
  double constrained = 0;
  for (auto& [id, of_case] : ms) {
    ASSERT_FALSE(of_case["baseline"].is_null());
    if (of_case["constrained"].is_null()) continue;
    baseline += of_case["baseline"].get<double>();
    constrained += of_case["constrained"].get<double>();
  }
  const double paired = baseline / constrained;
  ASSERT_NEAR(paired, 1, 0.02);
  EXPECT_NEAR(stored_summary(folder)["methods"]["constrained"]["speedup"].get<double>(), paired, 1e-6);
  EXPECT_NEAR(std::stod(csv().at(1)["speedup"]), paired, 1e-6);
  EXPECT_NEAR(1 / json({"diff", folder})["pairs"][0]["latency_ratio"]["value"].get<double>(), paired, 1e-9);
  for (const std::string& view : {printed({"show", folder}), markdown(), html({folder})}) {
    EXPECT_THAT(view, HasSubstr(fmt::format("{:.2f}×", paired)));
  }
}

TEST_F(Ratios, ASentenceOnTwoProcessorsNamesBothAndCreditsNoRoute) {
  const fs::path finals = source_path("final/structured-answers");
  EXPECT_THAT(finding({finals / "20261226-095021-libtorch", finals / "20261226-213426-transformers"}),
              AllOf(HasSubstr("AMD EPYC"), HasSubstr("Xeon"), HasSubstr("other-hardware"),
                    Not(HasSubstr("as fast")), Not(HasSubstr("libtorch"))));
}

TEST_F(Ratios, TwoRunsOfOneSetUpAreNeverCalledFasterOrSlower) {
  write_json("suite.json", suite_of(12));
  script({{"inference_ms", 1000}});
  const std::string a = final_run({"--methods", "baseline", "--label", "a"});
  script({{"inference_ms", 2000}});
  const std::string b = final_run({"--methods", "baseline", "--label", "b"});
  ASSERT_GT(json({"diff", a, b})["pairs"][0]["latency_ratio"]["low"], 1.5);
  EXPECT_THAT(finding({a, b}),
              AllOf(StartsWith("Neither"), HasSubstr("(!) separate-runs"), Not(HasSubstr("as fast"))));
}

TEST_F(Ratios, NineCasesGiveRawValuesAndNoInterval) {
  write_json("suite.json", suite_of(9));
  const std::string nine = final_run();
  EXPECT_THAT(printed({"show", nine}), HasSubstr("each case's speed-up"));
  EXPECT_THAT(markdown(), HasSubstr("the cases' own speed-ups"));
  EXPECT_THAT(html({nine}), HasSubstr("own speed-ups"));
  CsvRow row = csv().at(1);
  EXPECT_EQ(row["speedup_low"] + row["answer_accuracy_low"], "");
  const Json pair = json({"diff", nine})["pairs"][0];
  EXPECT_EQ(pair["latency_ratio"]["low"], nullptr);
  EXPECT_EQ(pair["latency_ratio"].value("raw", Json()).size(), 9U);

  write_json("suite.json", suite_of(10));
  EXPECT_NE(json({"diff", finished_run()})["pairs"][0]["latency_ratio"]["low"], nullptr);
}

}  // namespace
}  // namespace assay
