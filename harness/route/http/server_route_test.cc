#include <gmock/gmock.h>

#include <atomic>
#include <set>
#include <thread>

#include "harness/base/errors.h"
#include "harness/route/recorded_route.h"
#include "harness/route/route.h"
#include "tests/support/http/fake_inference.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

RouteSpec spec_with(const std::string& keys) {
  Json json = {{"name", "r"}, {"kind", "chat"}, {"url", "http://127.0.0.1:1"}};
  json.update(Json::parse(keys));
  return read_route(json, "r.json", "/routes");
}

TEST(ServerKeys, BadOnesAreRefusedByName) {
  for (const auto& [keys, words] : std::map<std::string, std::string>{
           {R"({"kind": "transformers"})", R"("url" is a key of a route to a server)"},
           {R"({"prefix": ["ssh"]})", R"("prefix" is a key of a route to a runner)"},
           {R"({"url": "localhost:8080"})", R"("url" must be)"},
           {R"({"price": {"input": 1}})", R"(price: the key "output")"},
           {R"({"price": {"input": -1, "output": 1}})", "a million tokens"},
           {R"({"api_key_header": "api-key"})", "api_key_env"},
           {R"({"api_key_env": "sk-123"})", "not the key itself"},
           {R"({"headers": {"x-request-id": "1"}})", "sets the header"},
           {R"({"headers": {"A": "b\r\nC: d"}})", "line break"},
           {R"({"extra_body": {"prompt": "hi"}})", R"(cannot set "prompt")"},
           {R"({"launch": {"argv": []}})", R"(launch: "argv")"},
           {R"({"launch": {"argv": ["a"], "envs": {}}})", R"(did you mean "env")"}}) {
    EXPECT_THAT([written = keys] { spec_with(written); }, throws<InputError>("r.json", words)) << keys;
  }
}

TEST(ServerKeys, ABareHostGetsV1AndAPathAndAQueryAreKept) {
  for (const auto& [written, base] : std::map<std::string, std::string>{
           {"http://h:1/", "http://h:1/v1"},
           {"http://h/v1/", "http://h/v1"},
           {"http://h?a=b/", "http://h/v1?a=b/"},
           {"https://h/v1beta/openai/", "https://h/v1beta/openai"},
           {"https://h/d/chat/completions?api-version=1", "https://h/d?api-version=1"}}) {
    const ServerSpec server = spec_with(dump_compact({{"url", written}})).server.value();
    EXPECT_EQ(server.url + server.query, base);
  }
  EXPECT_EQ(spec_with(R"({"kind": "llama.cpp", "url": "http://h/v1"})").server->url, "http://h");
  EXPECT_EQ(record_route(spec_with(R"({"url": "http://h?api-version=1&sig=abc&YWJj=="})")).definition["url"],
            "http://h?api-version=1&sig=$SECRET&$SECRET");
}

TEST(ServerKeys, TheDefinitionHoldsResolvedPathsAndNoSecrets) {
  const RouteSpec spec = spec_with(R"({"url": "http://127.0.0.1:1/v1/", "weights": "../m.gguf",
    "headers": {"X-Team-Key": "abc", "X-Team": "red"},
    "launch": {"argv": ["s"], "env": {"db_pass": "abc", "MAX_TOKENS": 4}}})");
  EXPECT_EQ(spec.server->headers.at("X-Team-Key"), "abc");
  const Json definition = record_route(spec).definition;
  EXPECT_EQ(definition["weights"], "/m.gguf");
  EXPECT_EQ(dump_compact(definition["headers"]), R"({"X-Team-Key":"$SECRET","X-Team":"$SECRET"})");
  EXPECT_EQ(dump_compact(definition["launch"]),
            R"({"argv":["s"],"env":{"db_pass":"$SECRET","MAX_TOKENS":4},"folder":"/routes"})");
}

class Server : public testing::Test {
 protected:
  RouteFacts start(const std::string& kind, const std::string& keys = "{}") {
    Json json = Json::parse(keys);
    json.update({{"kind", kind}, {"url", fake.server.url()}});
    route = make_route(spec_with(dump_compact(json)));
    RouteFacts facts = route->start(needs);
    fake.take_posts();
    return facts;
  }

  Outcome ask() const {
    if (route->takes_ids()) return route->generate({{{1, 9, 8}}, 16, {2}});
    return route->chat({{{"user", "hi"}}, 16, 20});
  }

  std::string failure() const { return ask().failure.value_or(Failure{.message = "(none)"}).message; }
  Json last_body() { return Json::parse(fake.take_posts().back().body); }

  void reply_with(const ServedReply& canned) {
    fake.tamper = [canned](const ServedRequest& /*request*/, ServedReply& reply) { reply = canned; };
  }

  static std::string content(const std::string& text) {
    return event(R"({"choices": [{"delta": {"content": ")" + text + "\"}}]}");
  }

  static std::string ending() {
    return event(R"({"choices": [{"delta": {}, "finish_reason": "stop"}]})") + event("[DONE]");
  }

  static constexpr const char* kStream = R"({"stream": true})";
  FakeInference fake;
  RouteNeeds needs{
      .model = ChosenModel{.name = "org/m"}, .methods = {"baseline"}, .longest_turns = {Turn{"user", "hi"}}};
  std::unique_ptr<Route> route;
};

TEST_F(Server, EveryDialectAnswersWholeAndStreamed) {
  for (const std::string kind : {"completions", "llama.cpp", "chat"}) {
    for (const bool stream : {false, true}) {
      SCOPED_TRACE(kind);
      start(kind, stream ? kStream : "{}");
      const Outcome outcome = ask();
      ASSERT_FALSE(outcome.failure) << outcome.failure->message;
      EXPECT_EQ(outcome.tokens, kind == "chat" ? TokenIds() : fake.tokens);
      EXPECT_EQ(outcome.text, "{}");
      EXPECT_EQ(outcome.finish_reason, "stop");
      EXPECT_EQ(outcome.server->completion_tokens, 3);
      EXPECT_EQ(outcome.server->ttft_ms.has_value(), stream);
      EXPECT_THAT(outcome.server->raw_reply, HasSubstr(R"("{}")"));
      const ServedRequest request = fake.take_posts().at(0);
      EXPECT_EQ(request.headers.at("x-request-id"), outcome.server->request_id);
      EXPECT_EQ(Json::parse(request.body).at("temperature"), 0);
    }
  }
}

TEST_F(Server, AKnownEngineIsToldNotToThinkOrPenaliseUnderTheExtraBody) {
  start("chat", R"({"model": "{model}:q8", "extra_body": {"repetition_penalty": null, "top_p": 0.5}})");
  ask();
  EXPECT_TRUE(same_value(last_body(), Json::parse(R"({"model": "org/m:q8", "max_tokens": 16, "temperature": 0,
    "messages": [{"role": "user", "content": "hi"}], "top_p": 0.5, "stream": false,
    "chat_template_kwargs": {"enable_thinking": false}})")));
  start("chat", R"({"reasoning": true})");
  ask();
  EXPECT_FALSE(last_body().contains("chat_template_kwargs"));

  fake.tamper = [](const ServedRequest& request, ServedReply& reply) {
    if (request.body.find("chat_template") != std::string::npos)
      reply = {.status = 400, .body = "chat_template is not supported for Mistral tokenizers."};
  };
  EXPECT_EQ(start("chat").details.at("adaptations"), "repetition_penalty 1");
}

TEST_F(Server, ARefusalThatNothingMendsEndsTheProbing) {
  for (const char* words : {"top_p must be 1", "max_tokens temperature stream_options chat_template top_p"}) {
    reply_with({.status = 400, .body = words});
    EXPECT_THAT([&] { start("chat"); }, throws<InputError>("every request would fail", words));
    EXPECT_LE(fake.take_posts().size(), 10);
  }
}

TEST_F(Server, ThinkingIsTurnedOffBehindAGatewayByTheSwitchThatWorks) {
  fake.pages = {};
  fake.tamper = [](const ServedRequest& request, ServedReply& reply) {
    if (request.body.find("enable_thinking") == std::string::npos)
      reply.body = R"({"choices": [{"message": {"content": "<think>Hm"}, "finish_reason": "length"}]})";
  };
  EXPECT_EQ(start("chat").details.at("adaptations"), R"(chat_template_kwargs {"enable_thinking":false})");
}

TEST_F(Server, OpenAisWordForReasoningPastTheLimitIsLength) {
  start("chat");
  reply_with({.status = 400, .body = R"({"error": {"message": "Could not finish the message because..."}})"});
  const Outcome outcome = ask();
  EXPECT_EQ(outcome.finish_reason, "length");
  EXPECT_TRUE(outcome.server->has_reasoned);
}

TEST_F(Server, ItsVersionAndContextAreRecordedAndUnheededSettingsNamed) {
  fake.pages["/props"] = R"({"build_info": "b9222", "default_generation_settings": {"n_ctx": 2048}})";
  needs.execution.dtype = "float16";
  const RouteFacts facts = start("llama.cpp");
  EXPECT_EQ(facts.details.at("server_version"), "b9222");
  EXPECT_EQ(facts.context_length, 2048);
  EXPECT_EQ(facts.execution.dtype, kUnknownSetting);
  EXPECT_THAT(facts.warnings, ElementsAre(HasSubstr("dtype")));
}

TEST_F(Server, RoleOnlyChunkIsNotTheFirstToken) {
  start("chat", kStream);
  reply_with({.stream = [](const ServedReply::Send& send) {
    send(event(R"({"choices": [{"delta": {"role": "assistant", "content": ""}}]})"));
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    send(content("a") + ending());
  }});
  const Outcome outcome = ask();
  EXPECT_GE(outcome.server->ttft_ms, 500);
  EXPECT_LE(outcome.server->ttft_ms, outcome.inference_ms);
}

TEST_F(Server, TokensAreCountedByUsageNotByChunks) {
  start("chat", kStream);
  reply_with({.body = content("a") + content("b") + content("c") +
                      event(R"({"choices": [], "usage": {"completion_tokens": 9}})") + ending()});
  const Outcome outcome = ask();
  EXPECT_EQ(outcome.text, "abc");
  EXPECT_EQ(outcome.server->completion_tokens, 9);
}

TEST_F(Server, KoreanTextSurvivesOneBytePerRead) {
  start("chat", kStream);
  reply_with({.stream = [](const ServedReply::Send& send) {
    for (const char byte : content("서울") + content("특별시") + ending()) send({&byte, 1});
  }});
  EXPECT_EQ(ask().text, "서울특별시");
}

TEST_F(Server, AStreamThatLacksSomeIdsGivesItsText) {
  start("llama.cpp", kStream);
  reply_with({.body = event(R"({"content": "서", "tokens": [7]})") +
                      event(R"({"stop": true, "stop_type": "limit", "tokens_predicted": 3})")});
  const Outcome outcome = ask();
  EXPECT_THAT(outcome.tokens, IsEmpty());
  EXPECT_EQ(outcome.text, "서");
  EXPECT_EQ(outcome.finish_reason, "length");
}

TEST_F(Server, ErrorEventOrNoTokensUnderStatus200Fails) {
  start("chat", kStream);
  reply_with({.body = content("a") + event(R"({"error": {"message": "overloaded"}})") + event("[DONE]")});
  EXPECT_THAT(failure(), HasSubstr("error: overloaded"));
  reply_with({.body = event("[DONE]")});
  EXPECT_THAT(failure(), HasSubstr("no tokens"));
  reply_with({.body = content("a")});
  EXPECT_THAT(failure(), HasSubstr("the stream ended before"));
}

TEST_F(Server, NonsenseFailsAndIsNotRetried) {
  start("completions");
  for (const auto& [body, words] : std::map<std::string, std::string>{
           {"", "empty"},
           {"<html>", "not a JSON object: <html>"},
           {std::string(33 << 20U, ' '), "MiB long"},
           {"{}", "no tokens"},
           {R"({"choices": 3})", R"("choices" is not)"},
           {R"({"choices": [{"token_ids": [1, -4]}]})", R"("token_ids" is not)"},
           {R"({"choices": [{"token_ids": [4294967297]}]})", R"("token_ids" is not)"},
           {R"({"choices": [{"text": "a", "finish_reason": "abort"}]})", "abort"}}) {
    reply_with({.body = body});
    EXPECT_THAT(failure(), HasSubstr(words));
    EXPECT_EQ(fake.take_posts().size(), 1);
  }
}

TEST_F(Server, CutPromptFailsAndSaysSo) {
  start("completions");
  reply_with(
      {.body =
           R"({"choices": [{"text": "a", "message": {"content": "a"}}], "usage": {"prompt_tokens": 2}})"});
  EXPECT_THAT(failure(), HasSubstr("cut the prompt: it counts 2 tokens of the 3"));
  start("chat");
  EXPECT_THAT(route->chat({{{"user", "hi"}}, 16, 900}).failure->message, HasSubstr("cut the prompt"));
}

TEST_F(Server, RetriesAreRecordedWithTheirTime) {
  start("llama.cpp");
  fake.tamper = [count = 0](const ServedRequest& /*request*/, ServedReply& reply) mutable {
    if (++count == 1) reply = {.stream = [](const auto& send) { send("{"); }, .promised_length = 9};
    if (count == 2) reply = {.status = 429, .headers = {{"Retry-After", "1"}}};
  };
  const Outcome outcome = ask();
  EXPECT_EQ(outcome.tokens, fake.tokens);
  EXPECT_EQ(outcome.server->retries, 2);
  EXPECT_GE(outcome.server->retry_ms, 1250);
  EXPECT_LT(outcome.inference_ms, outcome.server->retry_ms);
}

TEST_F(Server, ARetryHasACacheSaltOfItsOwn) {
  start("completions");
  reply_with({.status = 500, .headers = {{"Retry-After", "0"}}});
  ask();
  std::set<std::string> salts;
  for (const ServedRequest& post : fake.take_posts())
    salts.insert(Json::parse(post.body).at("cache_salt").dump());
  EXPECT_EQ(salts.size(), 3);
}

TEST_F(Server, EachServersWordForAnEndIsRead) {
  start("chat");
  for (const auto& [word, reason] : std::map<std::string, std::string>{
           {"eos", "stop"}, {"eos_token", "stop"}, {"stop_sequence", "stop"}, {"model_length", "length"}}) {
    reply_with({.body = R"({"choices": [{"message": {"content": "a"}, "finish_reason": ")" + word + "\"}]}"});
    EXPECT_EQ(ask().finish_reason, reason);
  }
  reply_with({.body = R"({"choices": [{"message": {"content": "a"}}], "usage": {"completion_tokens": 16}})"});
  EXPECT_EQ(ask().finish_reason, "length");
  reply_with({.body = R"({"choices": [{"message": {"content": ""}, "finish_reason": "content_filter"}]})"});
  EXPECT_THAT(failure(), HasSubstr("content_filter"));
  start("llama.cpp");
  reply_with({.body = R"({"content": "a", "stop": true, "stopped_limit": true})"});
  EXPECT_EQ(ask().finish_reason, "length");
}

TEST(ServerDeath, OnlyARequestThatWasSentIsInFlightAtIt) {
  std::optional<FakeInference> fake(std::in_place);
  const auto route = make_route(spec_with(dump_compact({{"url", fake->server.url()}})));
  route->start({});
  fake.reset();
  route->chat({{{"user", "hi"}}, 16, 20});  // on the connection that the probe left open
  EXPECT_THAT([&] { route->chat({{{"user", "hi"}}, 16, 20}); },
              throws<EnvironmentError>("the server is gone"));
}

TEST(ServerDeath, IsNoticedBehindAGateway) {
  std::atomic<bool> is_up = true;
  const LoopbackServer gateway([&](const ServedRequest& request) {
    return ServedReply{.status = !is_up                     ? 502
                                 : request.method == "POST" ? 200
                                                            : 404,
                       .headers = {{"Retry-After", "0"}}};
  });
  const auto route = make_route(spec_with(dump_compact({{"url", gateway.url()}})));
  route->start({});
  is_up = false;
  EXPECT_EQ(route->chat({{{"user", "hi"}}, 16, 20}).failure.value_or(Failure()).kind, Failure::Kind::kDied);
}

TEST_F(Server, OnlyPassingFaultsAreRetriedAndOnlyTwice) {
  start("llama.cpp");
  for (const auto& [status, tries] : std::map<int, std::size_t>{{422, 1}, {408, 3}, {409, 3}, {503, 3}}) {
    reply_with({.status = status, .headers = {{"Retry-After", "0"}}, .body = R"({"error": "no"})"});
    EXPECT_THAT(failure(), AllOf(HasSubstr(std::to_string(status)), testing::EndsWith(": no")));
    EXPECT_EQ(fake.take_posts().size(), tries);
  }
}

TEST_F(Server, PrefixCacheIsTurnedOffOrWarnedOf) {
  const auto warned = ElementsAre(HasSubstr("prefix cache"));
  EXPECT_THAT(start("llama.cpp").warnings, IsEmpty());
  ask();
  EXPECT_EQ(last_body().at("cache_prompt"), false);
  EXPECT_THAT(start("completions").warnings, IsEmpty());
  ask();
  const Json salt = last_body().at("cache_salt");
  ask();
  EXPECT_NE(last_body().at("cache_salt"), salt);
  EXPECT_THAT(start("chat").warnings, warned);

  reply_with({.body = R"({"usage": {"prompt_tokens_details": {"cached_tokens": 64}}})"});
  EXPECT_THAT(start("completions").warnings, warned);
  fake.tamper = nullptr;
  fake.pages.erase("/version");
  EXPECT_THAT(start("completions").warnings, warned);

  needs.execution.prefix_cache = true;
  EXPECT_TRUE(start("completions").execution.prefix_cache);
  ask();
  EXPECT_FALSE(last_body().contains("cache_salt"));
}

TEST_F(Server, ScoringSumsTheValueTokensAlone) {
  needs.methods = {"constrained"};
  start("completions", kStream);
  const Outcome outcome = route->score({"constrained", {{1, 9}}, {{{7}, {64, 32}}, {{}, {16}}}});
  EXPECT_THAT(outcome.log_likelihoods, ElementsAre(-1.5, -0.25));
  EXPECT_EQ(outcome.server->prompt_tokens, 8);
  const std::vector<ServedRequest> posts = fake.take_posts();
  EXPECT_EQ(dump_compact(Json::parse(posts.at(0).body).at("prompt")), "[1,9,7,64,32]");
  EXPECT_EQ(posts.at(1).headers.at("x-request-id"), outcome.server->request_id + "-2");
}

TEST_F(Server, SummedCountsStayWithinWhatARowCanHold) {
  needs.methods = {"constrained"};
  start("completions");
  fake.tamper = [](const ServedRequest& /*request*/, ServedReply& reply) {
    Json document = Json::parse(reply.body);
    document["usage"]["prompt_tokens_details"]["cached_tokens"] = 2'000'000'000;
    reply.body = dump_compact(document);
  };
  const Outcome outcome = route->score({"constrained", {{1, 9}}, {{{}, {32}}, {{}, {16}}}});
  EXPECT_EQ(outcome.server->cached_tokens, 2'147'483'647);
}

TEST_F(Server, LogProbabilitiesOfNewTokensOnlyRefuseScoring) {
  needs.methods = {"constrained"};
  reply_with({.body = R"({"choices": [{"text": "a", "logprobs": {"token_logprobs": [-0.5]}}]})"});
  EXPECT_THAT([&] { start("completions"); }, throws<InputError>("constrained", "prompt tokens"));
}

TEST_F(Server, AMethodThatTheKindLacksIsRefusedUnasked) {
  needs.methods = {"constrained"};
  for (const char* kind : {"chat", "llama.cpp"}) EXPECT_THAT([&] { start(kind); }, throws<InputError>(kind));
  needs.methods = {"forked"};
  EXPECT_THAT([&] { start("completions"); }, throws<InputError>("forked"));
  EXPECT_THAT(fake.server.take_requests(), IsEmpty());
}

}  // namespace
}  // namespace assay
