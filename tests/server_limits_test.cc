// Servers that cut prompts, limit the rate, refuse, or answer as another model.
#include <algorithm>
#include <functional>
#include <numeric>

#include "tests/server_run.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ChatServer : public ServerRun {
 protected:
  ChatServer() {
    fake->pages = {};
    fake->text = R"({"topic": "billing", "urgent": false})";
    route("chat", {{"model", "gpt-x"}});
  }

  CommandResult run_alone(const Words& more = {}) const {
    fs::remove_all(path() / "exploratory");
    return assay(Words{"run", "suite.json", "--route", "route.json", "--warmups", "0"} + more);
  }

  // `count` gets the number of words in each turn.
  void count_prompts(const std::function<int(std::vector<int>)>& count) {
    fake->tamper = [count](const ServedRequest& request, ServedReply& reply) {
      std::vector<int> words;
      for (const Json& turn : Json::parse(request.body).value("messages", Json()))
        words.push_back(static_cast<int>(std::ranges::count(turn["content"].get<std::string>(), ' ')) + 1);
      Json document = Json::parse(reply.body);
      document["usage"]["prompt_tokens"] = count(words);
      reply.body = dump_compact(document);
    };
  }

  static int sum(const std::vector<int>& words) { return std::accumulate(words.begin(), words.end(), 0); }

  static std::string times(std::size_t count, std::string_view word) {
    return replace_all(std::string(count, 'x'), "x", word);
  }

  void lengthen_invoice(const std::string& text, std::size_t words_of_example = 1) const {
    Json suite = small_suite();
    suite["cases"][1]["context"] = text;
    suite["examples"] = {{{"context", times(words_of_example, "late ")},
                          {"expected", {{"topic", "shipping"}, {"urgent", true}}}}};
    write_json("suite.json", suite);
  }

  void expect_only_invoice_cut() const {
    EXPECT_THAT(run_alone(), exits(3, "the server cut the prompt"));
    for (const Json& row : read_rows(only_run())) EXPECT_EQ(row.contains("error"), row["case"] == "invoice");
  }

  // From the run's first request on.
  void reply_in_the_run(const ServedReply& canned) {
    fake->tamper = [this, canned](const ServedRequest& /*request*/, ServedReply& reply) {
      if (!runs().empty()) reply = canned;
    };
  }
};

TEST_F(ChatServer, AWholeRussianTicketIsNotCutAndNoCaseIsSentTwice) {
  lengthen_invoice(times(150, "Здравствуйте, пришлите счёт. "));
  count_prompts(sum);
  EXPECT_THAT(run_alone(), exits(0, "on gpt-x"));
  EXPECT_EQ(fake->take_posts().size(), 2 + 6);
}

TEST_F(ChatServer, ACutIsSeenWhereverTheCountStopsGrowing) {
  lengthen_invoice(times(1000, "pay "));
  for (const auto& cut : std::vector<std::function<int(std::vector<int>)>>{
           [](const auto& words) { return std::min(sum(words), 830); },
           [](const auto& words) { return sum(words) > 1024 ? 514 : sum(words); },
           [](const auto& words) { return sum(words) % 256; },
           [](const auto& words) { return sum(words) - std::max(words.back() - 700, 0); }}) {
    count_prompts(cut);
    expect_only_invoice_cut();
  }
}

TEST_F(ChatServer, AnExampleThatOllamaDropsIsACut) {
  lengthen_invoice(times(500, "pay "), 600);
  fake->pages = {{"/api/version", R"({"version": "0.24.0"})"},
                 {"/api/ps", R"({"models": [{"name": "gpt-x:latest", "context_length": 1024}]})"}};
  count_prompts([](std::vector<int> words) {
    while (sum(words) > 1024 && words.size() > 2) words.erase(words.begin() + 1);
    return sum(words);
  });
  expect_only_invoice_cut();
}

TEST_F(ChatServer, APromptThatJustFitsIsWhole) {
  lengthen_invoice(times(500, "pay "), 100);
  count_prompts(sum);
  ASSERT_THAT(run_alone({"--cases", "invoice"}), exits(0));
  const int context = read_rows(only_run()).front()["prompt_tokens"].get<int>() + 5;
  count_prompts([&](const auto& words) {
    return sum(words) - (sum(words) > context && words.size() > 2 ? words[1] : 0);
  });
  fake->pages = {{"/api/version", R"({"version": "0.24.0"})"},
                 {"/api/ps", dump_compact({{"models", {{{"name", "gpt-x"}, {"context_length", context}}}}})}};
  EXPECT_THAT(run_alone(), exits(0));
}

TEST_F(ChatServer, NeitherARateLimitNorAProxysLimitOnBytesHidesACut) {
  lengthen_invoice(times(1000, "payment "));
  count_prompts([](const auto& words) { return std::min(sum(words), 830); });
  fake->tamper = [cut = fake->tamper, posts = 0](const ServedRequest& request, ServedReply& reply) mutable {
    cut(request, reply);
    ++posts;
    if (posts > 2 && posts % 2 == 0) reply = {.status = 429, .headers = {{"Retry-After", "0"}}};
    if (request.body.size() > 12'000) reply = {.status = 413};
  };
  expect_only_invoice_cut();
}

TEST_F(ChatServer, AThinkBlockIsNoPartOfTheAnswer) {
  fake->text = "<think>Hm.</think>\n" + fake->text;
  EXPECT_THAT(run_alone(), exits(0, "6 of 6 answers came after reasoning"));
  EXPECT_EQ(read_rows(only_run()).back()["schema_compliant"], true);
}

TEST_F(ChatServer, AnErrorOrALoginPageUnderStatus200StopsTheRunBeforeItStarts) {
  for (const char* body : {R"({"error": {"code": 401, "message": "Sign in"}})", "<html>Sign in</html>"}) {
    fake->tamper = [&](const ServedRequest& /*request*/, ServedReply& reply) { reply.body = body; };
    EXPECT_THAT(run_alone(), exits(2, "every request would fail", "Sign in"));
  }
}

TEST_F(ChatServer, ACountThatNeverMovesShowsNoCut) {
  count_prompts([](const auto& /*words*/) { return 10; });
  EXPECT_THAT(run_alone(), exits(0));
}

TEST_F(ChatServer, TheServedModelsOwnTokenizerShowsACutWhenGiven) {
  lengthen_invoice(times(60, "Send the invoice. "));
  count_prompts(sum);
  EXPECT_THAT(run_alone({"--model", "model"}), exits(3, "the model's own template gives", "on gpt-x"));
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(ChatServer, ALimitThatOutlastsTheRetriesIsAResumableStop) {
  for (const ServedReply& limit :
       {ServedReply{.status = 429, .headers = {{"Retry-After", "0"}}, .body = "slow down"},
        ServedReply{.status = 429, .headers = {{"Retry-After", "86400"}}, .body = "slow down"},
        ServedReply{.status = 429,
                    .body = R"({"error": {"code": "insufficient_quota", "message": "slow down"}})"},
        ServedReply{.status = 402, .body = "slow down"},
        ServedReply{.status = 400, .body = "no credit: slow down"}}) {
    reply_in_the_run(limit);
    EXPECT_THAT(run_alone({"--concurrency", "2"}), exits(3, "slow down", "0 finished rows", "--resume"));
    fake->tamper = nullptr;
    EXPECT_THAT(assay({"run", "--resume", only_run(), "--route", "route.json"}), exits(0));
    EXPECT_THAT(audit(), exits(0));
  }
}

TEST_F(ChatServer, ALimitUnderStatus200IsWaitedOutToo) {
  fake->tamper = [this, left = 3](const ServedRequest& /*request*/, ServedReply& reply) mutable {
    if (!runs().empty() && left-- > 0) reply.body = R"({"error": {"code": 429, "message": "upstream"}})";
  };
  EXPECT_THAT(run_alone(), exits(0));
  EXPECT_EQ(read_rows(only_run()).front()["retries"], 3);
}

TEST_F(ChatServer, ARefusalIsRecordedAsOneAndIsAWrongAnswer) {
  reply_in_the_run({.body = R"({"choices": [{"message": {"content": null, "refusal": "I will not."},
                                             "finish_reason": "stop"}]})"});
  EXPECT_THAT(run_alone(), exits(0, "6 of 6 requests got a refusal"));
  const Json row = read_rows(only_run()).back();
  EXPECT_EQ(row["finish_reason"], "refusal");
  EXPECT_EQ(row["refusal"], "I will not.");
  EXPECT_EQ(row["answer_correct"], false);
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(ChatServer, AnotherModelInTheRepliesIsWarnedOf) {
  fake->tamper = [this](const ServedRequest& /*request*/, ServedReply& reply) {
    reply.body.insert(1, runs().empty() ? R"("model": "/srv/small.gguf",)" : R"("model": "fallback",)");
  };
  EXPECT_THAT(run_alone(), exits(0, R"(its replies name "small.gguf")", "6 of 6 answers came from another"));
}

TEST_F(ChatServer, ARouteWithoutAModelTakesTheServersOnlyOne) {
  route("chat");
  fake->pages["/v1/models"] = R"({"data": [{"id": "/srv/one.gguf"}]})";
  EXPECT_THAT(run_alone(), exits(0, "small on one.gguf"));
  fake->pages["/v1/models"] = R"({"data": [{"id": "one"}, {"id": "two"}]})";
  EXPECT_THAT(run_alone(), exits(2, "one, two"));
}

TEST_F(ChatServer, AKeyInTheQueryOrInAnyPartOfAReplyReachesNoFile) {
  const std::string key = "Zm9vYmFy9x7-secret=1";
  route("chat", {{"url", url + "/v1?code=" + key}, {"stream", true}});
  const std::string escaped = replace_all(key, "Y", "\\u0059");
  const auto piece = [](const std::string& text) {
    return event(R"({"choices": [{"delta": {"refusal": ")" + text + "\"}}]}");
  };
  for (const std::string& body :
       {event(R"({"model": ")" + escaped +
              R"(", "choices": [{"delta": {"content": "a"}, "finish_reason": "stop"}]})"),
        piece(key.substr(0, 9)) + piece(key.substr(9)) + event("[DONE]"),
        event(R"({"error": ")" + escaped + "\"}"), event(R"({"error": "...)" + key.substr(3) + "\"}"),
        event(R"({"error": ")" + replace_all(key, "-", "%2d") + "\"}")}) {
    fake->tamper = [&](const ServedRequest& /*request*/, ServedReply& reply) { reply = {.body = body}; };
    const CommandResult result = run_alone();
    EXPECT_EQ(fake->take_posts().back().target, "/v1/chat/completions?code=" + key);
    std::string written = result.output + result.error_output;
    for (const auto& file : fs::directory_iterator(only_run())) written += read_file(file);
    EXPECT_THAT(written,
                AllOf(HasSubstr("?code=$SECRET"), Not(HasSubstr("Zm9v")), Not(HasSubstr("secret=1"))));
  }
}

}  // namespace
}  // namespace assay
