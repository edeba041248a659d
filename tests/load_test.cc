// `assay load`. No test here needs a fast machine: tests/load_bench.cc has the figures.
#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "tests/edited_run.h"
#include "tests/server_run.h"
#include "tests/views.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Load : public Views {
 protected:
  Load() {
    write_json("suite.json", suite_of(4));
    use_server(server);
  }

  static Words command(const Words& more) {
    return Words{"load", "suite.json", "--model", "model", "--route", "route.json", "--methods", "baseline"} +
           more;
  }

  // The run must audit.
  Json load(const Words& more) {
    const Json result = json(command(more));
    posts = server.take_posts().size();
    EXPECT_THAT(assay({"audit", result["run"]}), exits(0));
    return result;
  }

  static std::vector<Json> rows_of_levels(const fs::path& run) {
    std::vector<Json> rows = read_rows(run);
    std::erase_if(rows, [](const Json& row) { return !row.contains("level"); });
    return rows;
  }

  // `change` gets each request of a level, with its count from 1.
  void under_load(const std::function<void(int, ServedReply&)>& change) {
    server.tamper = [change, count = -4](const ServedRequest& request, ServedReply& reply) mutable {
      if (!is_probe(request) && ++count > 0) change(count, reply);
    };
    server.take_posts();
  }

  static void pause(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

  FakeInference server;
  std::size_t posts = 0;  // of the last load()
};

TEST_F(Load, TheFiguresFollowFromTheRows) {
  const std::string wrong = dump_compact(tokens_for("  \"topic\": \"shipping\",\n  \"urgent\": false\n}"));
  under_load([&](int count, ServedReply& reply) {
    if (count % 4 == 0) reply.body = replace_all(reply.body, dump_compact(server.tokens), wrong);
  });
  const Json result = load({"--rates", "40", "--duration", "1", "--budget-ms", "60000"});
  std::vector<double> latencies;
  double last_reply_s = 0;
  for (const Json& row : rows_of_levels(result["run"])) {
    const double wait = row["sent_ms"].get<double>() - row["due_ms"].get<double>();
    EXPECT_GE(wait, 0);
    EXPECT_NEAR(row["latency_ms"], wait + row["prepare_ms"].get<double>() + row["inference_ms"].get<double>(),
                1e-5);
    latencies.push_back(row["latency_ms"]);
    last_reply_s = std::max(last_reply_s, (row["due_ms"].get<double>() + latencies.back()) / 1000);
  }
  std::ranges::sort(latencies);
  const Json level = result["levels"][0];
  ASSERT_EQ(level["requests"], 40);
  EXPECT_EQ(level["errors"], 0);
  EXPECT_EQ(level["answers_changed"], 10);
  EXPECT_NEAR(level["latency_p50_ms"], (latencies[19] + latencies[20]) / 2, 1e-5);
  EXPECT_NEAR(level["completed_per_s"], 40 / last_reply_s, 1e-4);
  EXPECT_NEAR(level["correct_per_s"], 30 / last_reply_s, 1e-4);
  EXPECT_GT(level["tokens_per_s"], 400 / last_reply_s);
}

TEST_F(Load, TheRequestsDueInAStallShowTheirWait) {
  // With one in flight they wait in the client, where a closed loop would show a single slow request.
  for (const char* most_in_flight : {"256", "1"}) {
    under_load([](int count, ServedReply& /*reply*/) { pause(count == 10 ? 2000 : 0); });
    const Json result =
        load({"--rates", "25", "--duration", "4", "--budget-ms", "500", "--concurrency", most_in_flight});
    const std::vector<Json> rows = rows_of_levels(result["run"]);
    const Json stalled =
        *std::ranges::max_element(rows, {}, [](const Json& row) { return row["inference_ms"]; });
    const double start = stalled["sent_ms"];
    int waited = 0;
    for (const Json& row : rows) {
      const double due = row["due_ms"];
      if (due < start + 500 || due > start + 2000) continue;
      EXPECT_GE(row["latency_ms"], start + 2000 - due) << row;
      ++waited;
    }
    EXPECT_GT(waited, 20);
    EXPECT_NE(result["levels"][0]["within_budget"], true);
    EXPECT_EQ(result["capacity"]["baseline"], nullptr);
  }
}

TEST_F(Load, A429IsNotRetriedAndCountsAgainstTheLevel) {
  under_load([](int count, ServedReply& reply) {
    if (count % 10 == 0) reply = {.status = 429, .headers = {{"Retry-After", "0"}}};
  });
  const Json result = load({"--rates", "30", "--duration", "1", "--budget-ms", "60000"});
  EXPECT_EQ(result["levels"][0]["errors"], 3);
  EXPECT_NE(result["levels"][0]["within_budget"], true);
  EXPECT_EQ(posts, 1 + 4 + 30);
}

TEST_F(Load, EverySlotOfAServerIsWarmedBeforeTheFirstLevel) {
  server.pages["/props"] = R"({"build_info": "b1", "total_slots": 3})";
  load({"--rates", "5,10", "--duration", "0.2", "--warmups", "1"});
  EXPECT_EQ(posts, 1 + (2 * 4) + 3 + 1 + 2);
}

TEST_F(Load, ASlipEndsEarlyKeepsItsFiguresAndNeverPassesTheCap) {
  std::atomic<int> in_flight = 0;
  std::atomic<int> most = 0;
  under_load([&](int /*count*/, ServedReply& reply) {
    most = std::max(most.load(), ++in_flight);
    reply.stream = [&, body = reply.body](const ServedReply::Send& send) {
      pause(200);
      --in_flight;
      send(body);
    };
  });
  const Json level = load({"--rates", "2000", "--duration", "600", "--concurrency", "8"})["levels"][0];
  EXPECT_EQ(level["overloaded"], true);
  EXPECT_LT(level["requests"], 1000);
  EXPECT_GE(level["latency_p50_ms"], 200);
  EXPECT_LE(most, 8);
}

TEST_F(Load, ALevelInWhichMostFailEndsEarly) {
  under_load([](int /*count*/, ServedReply& reply) { reply = {.status = 503}; });
  const Json level = load({"--rates", "100", "--duration", "600", "--budget-ms", "100"})["levels"][0];
  EXPECT_EQ(level["errors"], level["requests"]);
  EXPECT_EQ(level["overloaded"], true);
  EXPECT_EQ(level["latency_p95_ms"], nullptr);
  EXPECT_THAT(printed({"show", "latest"}), HasSubstr("the first: the server answered with status 503"));
}

TEST_F(Load, AServerThatDoesNotRecoverGetsNoFurtherLevel) {
  under_load(
      [](int /*count*/, ServedReply& reply) { reply = {.status = 500, .headers = {{"Retry-After", "0"}}}; });
  EXPECT_THAT(assay(command({"--rates", "10,20", "--duration", "0.5"})),
              exits(3, "not recovered", "--resume"));
  EXPECT_EQ(rows_of_levels(only_run()).size(), 5);
}

TEST_F(Load, AClientThatFallsBehindSaysSoAndTheLevelCountsForNothing) {
  std::atomic<int> seen = 0;
  under_load([&](int count, ServedReply& /*reply*/) { seen = count; });
  const auto process = start_assay(command({"--rates", "20", "--duration", "3", "--budget-ms", "60000"}));
  ASSERT_TRUE(comes_true([&] { return seen > 0; }));
  ::kill(process->id(), SIGSTOP);
  pause(1000);
  ::kill(process->id(), SIGCONT);
  ASSERT_EQ(process->stop(Seconds(60)), 0);
  const Json summary = stored_summary(only_run());
  EXPECT_EQ(summary["levels"][0]["client_behind"], true);
  EXPECT_EQ(summary["levels"][0]["within_budget"], nullptr);
  EXPECT_EQ(summary["capacity"]["baseline"], nullptr);
  EXPECT_THAT(printed({"show", "latest"}), HasSubstr("the client fell behind"));
}

TEST_F(Load, AnInterruptedLevelIsMeasuredAgainOnResuming) {
  std::atomic<int> seen = 0;
  under_load([&](int count, ServedReply& /*reply*/) { seen = count; });
  const auto process = start_assay(command({"--rates", "10,20", "--duration", "2"}));
  ASSERT_TRUE(comes_true([&] { return seen > 22; }));
  ::kill(process->id(), SIGKILL);
  process->stop(Seconds(60));
  EXPECT_THAT(assay({"audit", only_run()}), exits(0, "unfinished"));
  EXPECT_THAT(resume(only_run()), exits(0, "a level was interrupted"));
  const Json levels = stored_summary(only_run())["levels"];
  ASSERT_EQ(levels.size(), 2);
  EXPECT_EQ(levels[1]["requests"], 40);
  EXPECT_THAT(assay({"audit", only_run()}), exits(0));
}

TEST_F(Load, AFinalRunStandsBesideAPlainOneInEveryView) {
  final_run({"--methods", "baseline"});
  const std::string run =
      load({"--rates", "20,40", "--duration", "1", "--budget-ms", "60000", "--final"})["run"];
  for (const std::string& view : {printed({"show", run}), markdown(), html({run})})
    EXPECT_THAT(view, AllOf(HasSubstr("right/s"), testing::AnyOf(HasSubstr("within a p95 of 60000 ms"),
                                                                 HasSubstr("client behind"))));
  EXPECT_THAT(html({run}), AllOf(HasSubstr("Latency against the offered rate"),
                                 HasSubstr("Right answers against the offered rate")));
  EXPECT_EQ(csv().back()["load_requests"], "40");
  EXPECT_THAT(assay({"audit"}), exits(0));
  EXPECT_THAT(assay(command({"--rates", "1", "--final"})), exits(2, "--supersede"));
}

TEST_F(Load, TheAuditCatchesAHiddenQueue) {
  const fs::path run = load({"--rates", "20,30", "--duration", "0.5"})["run"].get<std::string>();
  const auto shift = [](Json& row, const char* key) { row[key] = row[key].get<double>() + 1; };
  for (const auto& [words, edit] : std::map<std::string, std::function<void(std::vector<Json>&)>>{
           {"where 15 are due", [](auto& rows) { rows.pop_back(); }},
           {"the wait, prepare_ms", [&](auto& rows) { shift(rows.back(), "sent_ms"); }},
           {"graded again", [](auto& rows) { rows.back()["answer_correct"] = false; }},
           {"is not the schedule's", [&](auto& rows) {
              shift(rows.back(), "due_ms");
              shift(rows.back(), "sent_ms");
            }}}) {
    fs::remove_all(path() / "copy");
    fs::copy(run, path() / "copy");
    edit_rows(path() / "copy", edit);
    update_hashes(path() / "copy");
    EXPECT_THAT(assay({"audit", "copy"}), exits(1, words));
  }
  edit_rows(run, [](auto& rows) { rows.resize(rows.size() - 15); });
  edit_record(run, [](Json& record) { record["load"]["levels"].erase(1); });
  EXPECT_THAT(assay({"audit", run}), exits(1, "lacks the level of baseline at 30"));
}

TEST_F(Load, TheAuditCatchesWaitsThatWereTakenOut) {
  under_load([](int /*count*/, ServedReply& /*reply*/) { pause(50); });
  const fs::path run =
      load({"--rates", "40", "--duration", "0.25", "--concurrency", "1"})["run"].get<std::string>();
  edit_rows(run, [](std::vector<Json>& rows) {
    for (Json& row : rows) {
      if (!row.contains("level")) continue;
      row["sent_ms"] = row["due_ms"];
      row["latency_ms"] = row["prepare_ms"].get<double>() + row["inference_ms"].get<double>();
    }
  });
  update_hashes(run);
  EXPECT_THAT(assay({"audit", run}), exits(1, "more requests in flight"));
}

TEST_F(Load, BadFlagsAreRefusedBeforeAnyRequest) {
  EXPECT_THAT(assay(command({})), exits(2, "--rates", "--budget-ms"));
  for (const char* rate : {"0", "-1", "fast", "1e9"})
    EXPECT_THAT(assay(command({"--rates=" + std::string(rate)})), exits(2, "--rates takes"));
  EXPECT_THAT(assay(command({"--rates", "1", "--duration", "0"})), exits(2, "above 0"));
  EXPECT_THAT(server.take_posts(), testing::IsEmpty());
}

using LoadOnARunner = Views;

TEST_F(LoadOnARunner, IsAQueueWithOneServerForEachMethodInTurn) {
  const Words load = {"load",       "suite.json", "--model", "model",      "--route",
                      "route.json", "--rates",    "20",      "--duration", "0.5"};
  EXPECT_THAT(assay(load + Words{"--concurrency", "2"}), exits(2, "one server"));
  const Json result = json(load);
  EXPECT_EQ(result["levels"][0]["method"], "baseline");
  EXPECT_EQ(result["levels"][1]["method"], "constrained");
  EXPECT_EQ(result["levels"][1]["requests"], 10);
  EXPECT_THAT(assay({"audit"}), exits(0));
}

}  // namespace
}  // namespace assay
