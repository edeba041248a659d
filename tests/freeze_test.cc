// Generated suites, `assay freeze`, and runs of frozen suites on the fake runner.
#include <fmt/format.h>

#include <functional>
#include <set>

#include "harness/base/errors.h"
#include "harness/base/gzip.h"
#include "harness/base/random.h"
#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "harness/suite/suite_file.h"
#include "harness/text/model_text.h"
#include "tests/support/throws.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Freeze : public testing::Test {
 protected:
  CommandResult freeze(const std::string& out, const std::string& suite = "suite.json") const {
    return here.assay({"freeze", suite, "--model", "model", "--out", out});
  }

  // The frozen file's text.
  std::string frozen(const std::string& suite = "suite.json") const {
    EXPECT_THAT(freeze("frozen.json", suite), exits(0));
    std::string text = read_file(here / "frozen.json");
    fs::remove(here / "frozen.json");
    return text;
  }

  void patch(const char* file, const Json& changes) const {
    Json json = read_json_file(here / file);
    json.merge_patch(changes);
    here.write_json(file, json);
  }

  // Makes suite.json a changed copy of the shipped generated suite.
  void use_generator(const char* changes) const {
    here.write("suite.json", read_file(source_path("suites/structured-answers.json")));
    patch("suite.json", {{"generator", Json::parse(changes)}});
  }

  // Makes suite.json a frozen suite that assay itself would write after `change`, with every hash right.
  void refreeze(const std::function<void(Suite&)>& change) const {
    Suite suite = read_inlined_suite(Json::parse(frozen()), "frozen");
    change(suite);
    here.write("suite.json", suite_to_text(suite));
  }

  Workspace here;
};

class Generated : public Freeze {};

// The answer, worked out from the text alone.
std::string solve(const std::string& task, const std::string& text) {
  const auto after = [&](const std::string& start, const char* end) {
    const std::size_t at = text.find(start) + start.size();
    return text.substr(at, text.find(end, at) - at);
  };
  if (task == "passkey") return after("The passkey is ", ".");
  if (task == "korean-table") return after("| " + after("표에서 ", "의 보관") + " | ", " |");
  return std::to_string(std::stoi(after("first number is ", " ")) +
                        std::stoi(after("second number is ", ".")));
}

TEST_F(Generated, TheShippedSuiteHas36SolvableCasesOfTheirLengths) {
  const Json suite = Json::parse(frozen("structured-answers"));
  const Json& cases = suite["cases"];
  ASSERT_EQ(cases.size(), 36);
  std::set<std::string> contexts;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Json& item = cases[i];
    const std::string task = Words{"addition", "passkey", "korean-table"}[i / 4 % 3];
    const std::string length = Words{"short", "2048", "8192"}[i / 12];
    const std::string context = item["context"];
    contexts.insert(context);
    EXPECT_EQ(item["id"], fmt::format("{}-{}-{}", task, length, (i % 4) + 1));
    EXPECT_EQ(item["tags"]["task"], task);
    EXPECT_EQ(item["tags"]["length"], length);
    EXPECT_EQ(item["expected"], Json({{"answer", solve(task, context)}}));
    EXPECT_EQ(item["tags"].value("lowered_to", ""), length == "8192" ? "8064" : "");
    if (length == "short") continue;
    const std::size_t target = length == "2048" ? 2048 : 8192 - 128;
    EXPECT_LE(item["input_ids"].size(), target);
    EXPECT_GT(item["input_ids"].size(), target - 70) << "no sentence has 70 bytes";
    EXPECT_NEAR(static_cast<double>(context.find("\n\n")) / static_cast<double>(context.size()), 0.48, 0.05);
  }
  EXPECT_EQ(contexts.size(), 36);
  EXPECT_EQ(suite["generated_from"]["lowered"], Json({{"8192", 8064}}));
  // From the documented draws, worked out in Python.
  EXPECT_EQ(cases[0]["expected"]["answer"], "171");
  EXPECT_EQ(cases[31]["expected"]["answer"], "93465");
}

TEST_F(Generated, OnlyTheSeedChangesACasesAnswer) {
  const auto last_answer = [&](const char* generator) {
    use_generator(generator);
    return Json::parse(frozen())["cases"].back()["expected"];
  };
  const Json answer = last_answer(R"({"tasks": ["passkey"], "lengths": [1500], "variants": 1})");
  patch("model/config.json", {{"max_position_embeddings", 1200}});
  EXPECT_EQ(last_answer(R"({"tasks": ["addition", "passkey"], "lengths": ["short", 1500], "variants": 1})"),
            answer);
  EXPECT_NE(last_answer(R"({"tasks": ["passkey"], "lengths": [1500], "variants": 1, "seed": 7})"), answer);
}

TEST_F(Generated, ARunWarmsUpOnceAndRecordsTheCasesAndTheLoweredLength) {
  use_generator(R"({"lengths": ["short", 2048], "variants": 1})");
  patch("model/config.json", {{"max_position_embeddings", 2048}});
  here.script({{"tokens", here.tokens_for(R"({"answer": "171"})")}});
  const fs::path run = here.finished_run({"--limit", "4"});
  const std::vector<Json> rows = read_rows(run);
  ASSERT_EQ(rows.size(), 5);
  EXPECT_EQ(rows[0]["case"], "addition-short-1");
  EXPECT_EQ(rows[0]["answer_correct"], true);
  const Json suite = read_json_file(run / "suite.json");
  EXPECT_EQ(suite["generated_from"]["lowered"]["2048"], 1920);
  EXPECT_EQ(suite["cases"][3]["tags"]["lowered_to"], "1920");
  EXPECT_THAT(here.assay({"audit", run}), exits(0));
  EXPECT_THAT(here.run({"--limit", "4", "--final"}), exits(2, "4 of its 6 cases"));
}

TEST_F(Generated, ABadGeneratorIsRefusedWithItsKey) {
  for (const auto& [generator, message] : std::vector<std::pair<const char*, const char*>>{
           {R"({"tasks": ["passky"]})", "did you mean \"passkey\""},
           {R"({"lengths": ["long"]})", "\"lengths\" must be"},
           {R"({"lengths": [2048, 2048]})", "nothing twice"},
           {R"({"lengths": [20]})", "case \"addition-20-1\": its shortest prompt"},
           {R"({"variants": 0})", "\"variants\" must be"},
           {R"({"variant": 2})", "did you mean \"variants\""}}) {
    use_generator(generator);
    EXPECT_THAT(here.run(), exits(2, message));
  }
  use_generator("{}");
  patch("suite.json", {{"cases", small_suite()["cases"]}});
  EXPECT_THAT(here.run(), exits(2, "leave out \"cases\""));
}

TEST_F(Freeze, NeedsNoWeightsAndWritesTheSameBytesWithNoPathOrTime) {
  fs::remove(here / "model/model.safetensors");
  const std::string text = frozen();
  patch("suite.json", {{"model", (here / "model").string()}});
  ASSERT_THAT(here.assay({"freeze", "suite.json", "--out", "new/a.json.gz"}), exits(0, "3 cases"));
  ASSERT_THAT(freeze("b.gz"), exits(0));
  const std::string packed = read_file(here / "b.gz");
  EXPECT_EQ(read_file(here / "new/a.json.gz"), packed);
  EXPECT_EQ(packed.substr(3, 5), std::string(5, '\0')) << "flags and time";
  EXPECT_EQ(run_command({{"gzip", "-dc", here / "b.gz"}}, Seconds(60)).output, text);
  EXPECT_THAT(text, Not(HasSubstr(here.path().filename().string())));

  const Json suite = Json::parse(text);
  EXPECT_EQ(suite["frozen"]["tokenizer_sha256"], digest_file(here / "model/tokenizer.json").sha256);
  const Json& item = suite["cases"][0];
  EXPECT_EQ(item["context"], "I was charged twice!");
  EXPECT_EQ(item["input_sha256"], sha256(item["input_ids"].dump()));
  EXPECT_THAT(text, HasSubstr("\"input_ids\": " + item["input_ids"].dump()));
}

TEST_F(Freeze, NeitherOverwritesNorLeavesAFileAfterARefusal) {
  here.write("taken.json", "mine");
  EXPECT_THAT(freeze("taken.json"), exits(2, "taken.json already exists"));
  EXPECT_EQ(read_file(here / "taken.json"), "mine");
  patch("model/config.json", {{"max_position_embeddings", 40}});
  EXPECT_THAT(freeze("long.json"), exits(2, "case \"", "too long"));
  EXPECT_FALSE(fs::exists(here / "long.json"));
}

TEST_F(Freeze, ARunSendsTheFrozenIdsEvenUnderAnotherTemplate) {
  const std::vector<Json> plain = read_rows(here.finished_run());
  Json suite = Json::parse(frozen());
  suite.erase("name");
  here.write("tickets.json.gz", gzip(suite.dump()));
  const std::string chat = read_json_file(here / "model/tokenizer_config.json")["chat_template"];
  patch("model/tokenizer_config.json", {{"chat_template", "Hello. " + chat}});

  const CommandResult result =
      here.assay({"run", "tickets.json.gz", "--model", "model", "--route", "route.json", "--json"});
  ASSERT_THAT(result, exits(0));
  const fs::path run = Json::parse(result.output)["run"].get<std::string>();
  EXPECT_EQ(run.parent_path().filename(), "tickets");
  const std::vector<Json> rows = read_rows(run);
  ASSERT_EQ(rows.size(), plain.size());
  for (std::size_t i = 0; i < rows.size(); ++i) EXPECT_EQ(rows[i]["input_sha256"], plain[i]["input_sha256"]);
  EXPECT_THAT(read_file(run / "suite.json"), HasSubstr(suite["cases"][2]["input_ids"].dump()));
  unseal(run, 8);
  EXPECT_THAT(here.resume(run), exits(0));
  EXPECT_THAT(here.assay({"audit", run}), exits(0));
}

TEST_F(Freeze, EditedIdsOrTextAreRefusedWithTheirCase) {
  const Json suite = Json::parse(frozen());
  const auto run_with = [&](const std::function<void(Json&)>& edit) {
    Json copy = suite;
    edit(copy["cases"][1]);
    here.write_json("suite.json", copy);
    return here.run();
  };
  const auto refused = [](const char* why) { return exits(2, "case \"invoice\"", why); };
  EXPECT_THAT(run_with([](Json& item) { item["input_ids"].push_back(7); }), refused("input_sha256"));
  EXPECT_THAT(run_with([](Json& item) { item["input_ids"][3] = -1; }), refused("input_ids[3] is -1"));
  EXPECT_THAT(run_with([](Json& item) { item["input_ids"][3] = 1LL << 32; }), refused("no token id"));
  EXPECT_THAT(run_with([](Json& item) { item["context"] = "Send it now."; }), refused("edited"));
  EXPECT_THAT(run_with([](Json& item) { item["prefix_length"] = 1; }), refused("edited"));
  EXPECT_THAT(run_with([](Json& item) {
                item["input_ids"].push_back(7);
                item["input_sha256"] = sha256(item["input_ids"].dump());
              }),
              refused("edited"));
  EXPECT_THAT(run_with([](Json& item) { item.erase("input_ids"); }), exits(2, "cases[1]", "input_ids"));
  EXPECT_THAT(here.runs(), IsEmpty());
  EXPECT_THAT(run_with([](Json& item) { item["expected"]["urgent"] = true; }), exits(0));
}

TEST_F(Freeze, AnIdOutsideTheVocabularyIsRefused) {
  refreeze([](Suite& suite) { suite.cases[2].frozen->ids.push_back(999'999); });
  EXPECT_THAT(here.run(), exits(2, "case \"late\"", "999999", "vocabulary"));
}

TEST_F(Freeze, AnotherTokenizerIsRefused) {
  here.write("suite.json", frozen());
  here.write("model/tokenizer.json", read_file(here / "model/tokenizer.json") + '\n');
  EXPECT_THAT(here.run(), exits(2, "another tokenizer"));
  EXPECT_THAT(here.request_log(), IsEmpty());
}

TEST_F(Freeze, TheAuditHoldsRowsToTheFrozenIds) {
  const Json suite = Json::parse(frozen());
  here.write_json("suite.json", suite);
  const fs::path run = here.finished_run();
  write_file_atomically(run / "rows.jsonl",
                        replace_all(read_file(run / "rows.jsonl"),
                                    suite["cases"][0]["input_sha256"].get<std::string>(), sha256("other")));
  EXPECT_THAT(here.assay({"audit", run}), exits(1, "frozen ids"));
}

TEST(Gzip, ManyBlocksAndSeveralMembersComeBack) {
  std::string bytes(300'000, '\0');
  Random random(1);
  for (char& byte : bytes) byte = static_cast<char>(random.below(256));
  EXPECT_EQ(gunzip(gzip(bytes) + gzip("") + gzip("end"), "f", 300'003), bytes + "end");
}

TEST(Gzip, ACutDamagedOrOversizedFileIsRefused) {
  std::string packed = gzip(std::string(10'000, 'a'));
  EXPECT_THAT([&] { gunzip(packed, "f", 9'999); }, throws<InputError>("f: ", "more than 9999 bytes"));
  for (std::size_t size = 0; size < packed.size(); ++size) {
    EXPECT_THAT([&] { gunzip(packed.substr(0, size), "f", 10'000); }, throws<InputError>("cut short"));
  }
  ++packed[packed.size() - 6];
  EXPECT_THAT([&] { gunzip(packed, "f", 10'000); }, throws<InputError>("damaged"));
}

}  // namespace
}  // namespace assay
