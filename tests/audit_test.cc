#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "harness/base/random.h"
#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "harness/provenance/source.h"
#include "tests/edited_run.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::Not;
using Rows = std::vector<Json>;

Json& last_of(Rows& rows, const char* method) {
  return *std::ranges::find_if(std::views::reverse(rows),
                               [&](const Json& row) { return row["method"] == method; });
}

void halve(Json& row, const char* key) { row[key] = row[key].get<double>() / 2; }

class Audit : public testing::Test {
 protected:
  CommandResult audit(const Words& more = {}) const { return here.assay(Words{"audit"} + more); }

  CommandResult audit_with_home(const Words& more) const {
    return run_command({Words{program("assay"), "audit"} + more,
                        {{"ASSAY_HOME", here / "home"}, {"HF_HUB_CACHE", here / "cache"}},
                        here.path()},
                       Seconds(300));
  }

  // Audits a copy of `run` that `forge` changed.
  CommandResult audit_forged(const fs::path& run, const std::function<void(const fs::path&)>& forge) const {
    fs::remove_all(here / "copy");
    fs::copy(run, here / "copy");
    forge(here / "copy");
    return audit({"copy"});
  }

  // The audit names rows.jsonl after `edit`, and gives `cause` when the hashes are up to date too.
  void expect_caught(const std::function<void(Rows&)>& edit, const char* cause) const {
    const fs::path run = here.runs().empty() ? here.finished_run() : here.only_run();
    EXPECT_THAT(audit_forged(run, [&](const fs::path& copy) { edit_rows(copy, edit); }),
                exits(1, "copy/rows.jsonl: changed after the run was sealed"));
    const CommandResult careful = audit_forged(run, [&](const fs::path& copy) {
      edit_rows(copy, edit);
      update_hashes(copy);
    });
    EXPECT_THAT(careful, exits(1, "rows.jsonl", cause));
    EXPECT_THAT(careful.output, Not(HasSubstr("SHA256SUMS")));
  }

  fs::path move_to(const fs::path& run, std::string_view parent) const {
    fs::create_directories(here / parent);
    fs::rename(run, here / parent / run.filename());
    return here / parent / run.filename();
  }

  Workspace here;
};

TEST_F(Audit, PassesHonestRunsAndSaysWhatItChecked) {
  EXPECT_THAT(audit(), exits(0, "no runs"));
  here.finished_run({"--final"});
  here.script({{"fault", "error"}, {"fault_on", {19, 30}}, {"tokens", TokenIds(64, 70)}});
  EXPECT_THAT(here.run(), exits(3));
  EXPECT_THAT(audit(), exits(0, "not written yet", "audit passed", "2 runs", "36 rows", "no tables"));
  ASSERT_THAT(here.assay({"tables"}), exits(0));
  const Json report = Json::parse(audit({"--json", "--model", "model"}).output);
  EXPECT_EQ(report["ok"], true);
  EXPECT_EQ(report["failures"], Json::array());
  EXPECT_EQ(report["checked"], Json({{"runs", 2}, {"rows", 36}, {"runs_with_weights", 2}, {"tables", true}}));
}

TEST_F(Audit, ALatencyHalved) {
  expect_caught([](Rows& rows) { halve(rows.back(), "latency_ms"); }, "line 18");
}

TEST_F(Audit, ABoundThatBeatsTheWinner) {
  here.script({{"bounds", {1}}});
  here.finished_run({"--methods", "constrained,search"});
  expect_caught([](Rows& rows) { last_of(rows, "search")["scores"]["topic"][1]["log_likelihood"] = -0.5; },
                "a bound beats the winner");
  expect_caught([](Rows& rows) { last_of(rows, "constrained")["scores"]["topic"][1]["bound"] = true; },
                "its method gives none");
}

TEST_F(Audit, ALatencyHalvedWithItsParts) {
  expect_caught(
      [](Rows& rows) {
        for (const char* key : {"latency_ms", "prepare_ms", "inference_ms"}) halve(rows.back(), key);
      },
      "summary.json: does not follow");
}

TEST_F(Audit, TheSlowestRowDeleted) {
  here.script({{"slowdown_ms", 1000}});
  expect_caught(
      [](Rows& rows) {
        rows.erase(std::ranges::max_element(rows, {}, [](const Json& row) { return row["latency_ms"]; }));
      },
      "has 11 measured rows, where the schedule has 12");
}

TEST_F(Audit, RowsOutOfTheSchedule) {
  expect_caught([](Rows& rows) { rows.erase(rows.begin() + 9); }, "line 10");
  expect_caught([](Rows& rows) { rows.erase(rows.begin()); }, "line 1 ");
  expect_caught([](Rows& rows) { std::swap(rows[8], rows[9]); }, "line 9");
  expect_caught([](Rows& rows) { rows[12]["warmup"] = true; }, "line 13");
  expect_caught([](Rows& rows) { rows.push_back(rows.back()); }, "line 19");
  expect_caught([](Rows& rows) { rows[7]["case"] = "unknown"; }, "line 8");
}

TEST_F(Audit, AWrongAnswerMarkedCorrect) {
  expect_caught(
      [](Rows& rows) {
        std::ranges::find_if(std::views::reverse(rows), [](const Json& row) {
          return row["answer_correct"] == false;
        })->update({{"correct_fields", 2}, {"answer_correct", true}, {"exact_match", true}});
      },
      "answer_correct is false, not true");
}

TEST_F(Audit, ARowAtOddsWithItself) {
  const auto with = [](const char* method, const char* pointer, const Json& value) {
    return [=](Rows& rows) { last_of(rows, method)[Json::json_pointer(pointer)] = value; };
  };
  expect_caught(with("baseline", "/prepare_ms", -1), "negative");
  expect_caught(with("baseline", "/input_sha256", sha256("")), "of the same case");
  expect_caught(with("baseline", "/prompt_tokens", nullptr), "lacks");
  expect_caught(with("baseline", "/tokens", nullptr), "lacks its tokens");
  expect_caught(with("baseline", "/tokens", TokenIds(65, 70)), "max_new_tokens is 64");
  expect_caught(with("baseline", "/tokens", TokenIds(64, 70)), "no end token");
  expect_caught(with("baseline", "/tokens/0", here.tokens_for("").back()), "after an end token");
  expect_caught(with("baseline", "/finish_reason", "length"), "ends with an end token");
  expect_caught(with("baseline", "/text", "{\n\"topic\": \"billing\", \"urgent\": false}"), "another text");
  expect_caught(with("constrained", "/scores/urgent/1/log_likelihood", 0), "not the best value");
  expect_caught(with("constrained", "/scores/topic/1/value", "other"), "that the schema allows");
}

TEST_F(Audit, RowsOfAServerNeedNoIds) {
  const fs::path run = here.finished_run();
  edit_rows(run, [](Rows& rows) {
    for (Json& row : rows) {
      row.update({{"completion_tokens", json_member(row, "tokens").size()},
                  {"server_prompt_tokens", row["prompt_tokens"]},
                  {"tokens", nullptr},
                  {"input_sha256", nullptr},
                  {"request_id", "1"}});
    }
  });
  edit_record(run, [](Json& record) { record["runner"] = nullptr; });
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(Audit, OneFaultInEveryRowIsCountedAndNotListed) {
  const fs::path run = here.finished_run();
  edit_rows(run, [](Rows& rows) {
    for (Json& row : rows) halve(row, "latency_ms");
  });
  const CommandResult result = audit({"--json"});
  EXPECT_THAT(result, exits(1, "18 in all"));
  EXPECT_LT(Json::parse(result.output)["failures"].size(), 10U);
}

TEST_F(Audit, AFileAdded) {
  const fs::path run = here.finished_run();
  write_file_atomically(run / "better.jsonl", "");
  EXPECT_THAT(audit(), exits(1, "better.jsonl"));
  write_file_atomically(run / "SHA256SUMS", read_file(run / "SHA256SUMS") + sha256("") + "  better.jsonl\n");
  EXPECT_THAT(audit(), exits(1, "better.jsonl"));
}

TEST_F(Audit, ATableEdited) {
  here.finished_run({"--final"});
  for (const std::string name : {"TABLES.md", "tables.csv", "comparisons.json"}) {
    ASSERT_THAT(here.assay({"tables"}), exits(0));
    const fs::path file = here / "final" / name;
    write_file_atomically(file, replace_all(read_file(file), "s", "z"));
    EXPECT_THAT(audit(), exits(1, name + ": does not follow"));
    fs::remove(file);
    EXPECT_THAT(audit(), exits(1, name + ": is missing"));
  }
}

TEST_F(Audit, AnyOneByteChangeFails) {
  const fs::path run = here.finished_run();
  Random random(2024);
  for (const std::string name : {"rows.jsonl", "run.json", "suite.json", "summary.json", "SHA256SUMS"}) {
    const std::string original = read_file(run / name);
    for (int trial = 0; trial < 30; ++trial) {
      std::string changed = original;
      const std::size_t at = random.below(changed.size());
      const auto other = static_cast<char>(changed[at] ^ (1 + random.below(trial % 2 == 0 ? 3 : 255)));
      // In turn: replaced, inserted, deleted.
      changed.replace(at, trial % 3 == 1 ? 0 : 1, trial % 3 == 2 ? 0 : 1, other);
      write_file_atomically(run / name, changed);
      ASSERT_THAT(audit(), exits(1, name)) << "trial " << trial << ", at byte " << at;
    }
    write_file_atomically(run / name, original);
  }
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(Audit, ADamagedFileIsAFailureThatNamesIt) {
  const fs::path run = here.finished_run();
  for (const std::string name : {"rows.jsonl", "run.json", "suite.json", "summary.json"}) {
    const auto after = [&](const std::function<void(const fs::path&)>& damage) {
      return audit_forged(run, [&](const fs::path& copy) {
        fs::remove(copy / name);
        damage(copy / name);
      });
    };
    EXPECT_THAT(after([](const fs::path&) {}), exits(1, name + ": is missing"));
    EXPECT_THAT(after([](const fs::path& file) { write_file_atomically(file, "[]\n"); }), exits(1, name));
    EXPECT_THAT(after([&](const fs::path& file) { fs::create_symlink(run / name, file); }),
                exits(1, name + ": is not a plain file"));
    EXPECT_THAT(after([](const fs::path& file) { ::mkfifo(file.c_str(), 0600); }),
                exits(1, name + ": is not a plain file"));
  }
}

TEST_F(Audit, AHashListThatIsShortRepeatedOrLeadsOutside) {
  const fs::path run = here.finished_run();
  const std::string list = read_file(run / "SHA256SUMS");
  const std::string first = list.substr(0, list.find('\n') + 1);
  const auto with = [&](const std::string& text) {
    write_file_atomically(run / "SHA256SUMS", text);
    return audit();
  };
  EXPECT_THAT(with(list.substr(first.size())), exits(1, "SHA256SUMS: does not list rows.jsonl"));
  EXPECT_THAT(with(list + first), exits(1, "SHA256SUMS: line 5 lists rows.jsonl again"));
  EXPECT_THAT(with(list + sha256("") + "  ../../../suite.json\n"), exits(1, "no file of a run"));
}

TEST_F(Audit, ConvertedLineEndsAreNamedAsTheCause) {
  const fs::path run = here.finished_run({"--final"});
  ASSERT_THAT(here.assay({"tables"}), exits(0));
  for (const auto& entry : fs::recursive_directory_iterator(here / "final")) {
    if (!entry.is_regular_file()) continue;
    write_all(open_for_writing(entry.path(), 0), replace_all(read_file(entry.path()), "\n", "\r\n"), run);
  }
  const Json failures = Json::parse(audit({"--json"}).output)["failures"];
  EXPECT_EQ(failures.size(), 8U);
  EXPECT_THAT(failures.get<Words>(), testing::Each(HasSubstr("line ends")));
}

TEST_F(Audit, LitterAndAnInterruptedExploratoryRunAreNotes) {
  const fs::path run = here.finished_run();
  unseal(run, 8);
  write_file_atomically(run / ".DS_Store", "");
  write_file_atomically(run / ".run.json.partial", "");
  here.write("exploratory/small/.new-1.partial/run.json", "");
  EXPECT_THAT(audit(), exits(0, "2 of 12 requests", ".DS_Store", ".run.json.partial", ".new-1.partial"));
}

TEST_F(Audit, AnInterruptedFinalFailsUntilItIsResumedOrSuperseded) {
  const fs::path run = here.finished_run({"--final"});
  unseal(run, 8);
  EXPECT_THAT(audit(), exits(1, "unfinished", "--resume"));
  ASSERT_THAT(here.resume(run), exits(0));
  EXPECT_THAT(audit(), exits(0));
  unseal(run, 8);
  here.finished_run({"--final", "--supersede", "the power failed"});
  EXPECT_THAT(audit(), exits(0));
  EXPECT_THAT(audit({run}), exits(0));
  fs::remove_all(run);
  EXPECT_THAT(audit(), exits(1, "run.json: it supersedes " + run.filename().string(), "deleted"));
}

TEST_F(Audit, AnExploratoryRunCannotBeMovedIntoFinal) {
  const fs::path run = move_to(here.finished_run({"--limit", "2"}), "final/small");
  EXPECT_THAT(audit(), exits(1, "run.json: an exploratory run is under final/"));
  edit_record(run, [](Json& record) { record["final"] = true; });
  EXPECT_THAT(audit(), exits(1, "has 2 of its 3 cases", "not started with --final"));
}

TEST_F(Audit, AFinalRunCannotBePutOutOfSight) {
  fs::path run = here.finished_run({"--final"});
  ASSERT_THAT(here.assay({"tables"}), exits(0));
  for (const auto& [parent, cause] : {std::pair{"exploratory/small", "a final run is under exploratory/"},
                                      {"final/other", "moved or renamed"},
                                      {"final/.old", "hidden name"},
                                      {"final", "one level down"},
                                      {"elsewhere", "TABLES.md: there is no final run"}}) {
    run = move_to(run, parent);
    EXPECT_THAT(audit(), exits(1, cause));
  }
  EXPECT_THAT(audit({run}), exits(0, "audit passed"));
  fs::create_directory_symlink(run, here / "final/small" / run.filename());
  EXPECT_THAT(audit(), exits(1, "is a link"));
}

TEST_F(Audit, TwoCurrentFinalsWithOneKey) {
  here.finished_run({"--final"});
  const fs::path second = here.finished_run({"--final", "--supersede", "again"});
  edit_record(second, [](Json& record) { record["supersedes"] = nullptr; });
  EXPECT_THAT(audit(), exits(1, "neither supersedes the other"));
  EXPECT_THAT(audit({second}), exits(1, "neither supersedes the other"));
}

TEST_F(Audit, TwoFinalsCannotSupersedeEachOther) {
  const fs::path first = here.finished_run({"--final"});
  const std::string second = here.finished_run({"--final", "--supersede", "again"}).filename();
  edit_record(first, [&](Json& record) { record["supersedes"] = {{"runs", {second}}, {"reason", "gone"}}; });
  EXPECT_THAT(audit(), exits(1, "supersede each other"));
}

TEST_F(Audit, ARecordAtOddsWithItsSuiteOrItsDeviceChecks) {
  const fs::path run = here.finished_run();
  const auto with = [&](const char* pointer, const Json& value) {
    return audit_forged(run, [&](const fs::path& copy) {
      edit_record(copy, [&](Json& record) { record[Json::json_pointer(pointer)] = value; });
    });
  };
  EXPECT_THAT(with("/settings/dtype", "float16"), exits(1, "run.json: its dtype"));
  EXPECT_THAT(with("/suite/name", "other"), exits(1, "run.json: its suite name"));
  EXPECT_THAT(with("/suite/sha256", sha256("")), exits(1, "suite.json: changed after the run started"));
  EXPECT_THAT(with("/sittings/0/device_checks/0/passed", false), exits(1, "run.json", "device check"));
  EXPECT_THAT(with("/sittings/0/device_checks/0/deviation", 1), exits(1, "run.json", "device check"));
  EXPECT_THAT(with("/sittings/0/device_checks", Json::array()), exits(1, "no device checks"));
  EXPECT_THAT(with("/format_version", 99), exits(1, "run.json", "update assay"));
}

TEST_F(Audit, AKeyOrAHomeFolderFailsExceptInACaseOrAnAnswer) {
  const std::string key = "hf_" + std::string(30, 'A');
  Json suite = small_suite();
  suite["cases"][0]["context"] = key + " /home/ada/notes";
  here.write_json("suite.json", suite);
  here.script({{"tokens", here.tokens_for(" /home/ada/notes")}});
  const fs::path run = here.finished_run();
  EXPECT_THAT(audit(), exits(0));
  edit_record(run, [&](Json& record) { record["route"]["details"] = {{"a", key}, {"b", "/home/ada/m"}}; });
  const CommandResult result = audit();
  EXPECT_THAT(result, exits(1, "run.json: line", "a credential", "a home folder"));
  EXPECT_THAT(result.output, Not(HasSubstr(key)));
}

TEST_F(Audit, WeightsAreHashedWhenTheyAreAtHand) {
  here.finished_run();
  EXPECT_THAT(audit(), exits(0, "not at hand"));
  EXPECT_THAT(audit({"--model", "model"}), exits(0, "the weights of 1 run"));
  const fs::path shard = here / "model/model-00002-of-00002.safetensors";
  write_file_atomically(shard, read_file(shard) + ' ');
  EXPECT_THAT(audit({"--model", "model"}), exits(1, shard.filename().string()));
  EXPECT_THAT(audit({"--model", "absent"}), exits(2, "absent"));
}

TEST_F(Audit, AHubModelIsHeldToItsManifestAndToTheCache) {
  const std::string commit(40, 'a');
  const fs::path snapshot = here / "cache/models--org--tiny/snapshots" / commit;
  fs::create_directories(snapshot);
  fs::copy(here / "model", snapshot);
  ASSERT_THAT(here.assay({"run", "suite.json", "--route", "route.json", "--model", snapshot}), exits(0));
  Json manifest = {{"model", "org/tiny"},
                   {"revision", commit},
                   {"files", read_json_file(here.only_run() / "run.json")["model"]["files"]}};
  here.write_json("home/manifests/org--tiny.json", manifest);
  EXPECT_THAT(audit_with_home({}), exits(0, "the weights of 1 run"));
  write_file_atomically(snapshot / "generation_config.json", "{}");
  EXPECT_THAT(audit_with_home({}), exits(1, "the cache has another generation_config.json"));
  manifest["files"]["config.json"]["sha256"] = sha256("");
  here.write_json("home/manifests/org--tiny.json", manifest);
  EXPECT_THAT(audit_with_home({}), exits(1, "manifest of org/tiny, config.json"));
}

TEST_F(Audit, OtherSourceIsNamedAndFailsOnlyWithStrict) {
  here.write("home/harness/a.cc", "a");
  here.write("home/runners/b.cc", "b");
  edit_record(here.finished_run(), [&](Json& record) {
    record["harness"]["source"]["files"] = record["runner"]["source"]["files"] =
        hash_source_tree(here / "home");
  });
  EXPECT_THAT(audit_with_home({"--strict"}), exits(0));
  here.write("home/runners/b.cc", "changed");
  EXPECT_THAT(audit_with_home({}), exits(0, "1 file: runners/b.cc"));
  EXPECT_THAT(audit_with_home({"--strict"}), exits(1, "1 file: runners/b.cc"));
}

TEST_F(Audit, WhatIsNoRunIsBadInput) {
  EXPECT_THAT(audit({"nowhere"}), exits(2, "nowhere"));
  EXPECT_THAT(audit({"model"}), exits(2, "not a run folder"));
  EXPECT_THAT(audit({"--root", "nowhere"}), exits(2, "nowhere"));
}

}  // namespace
}  // namespace assay
