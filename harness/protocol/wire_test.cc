#include "harness/protocol/wire.h"

#include <gmock/gmock.h>

#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "harness/base/errors.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

const Prompt kPrompt{.ids = {1, 9690, 198}, .prefix_length = 2};

TEST(Wire, EachRequestIsOneLineInTheDocumentedForm) {
  const std::vector<std::pair<Request, std::string>> requests = {
      {HelloRequest{}, R"({"op":"hello","protocol":1})"},
      {HelloRequest{.device = "cuda:1"}, R"({"op":"hello","protocol":1,"device":"cuda:1"})"},
      {LoadRequest{.model = "a\nb", .execution = {.device = "cuda:1", .threads = 3, .prefix_cache = true}},
       R"({"op":"load","model":"a\nb","execution":{"device":"cuda:1","dtype":"auto","attention":"sdpa",)"
       R"("kernels":"tuned","threads":3,"prefix_cache":true,"quantize":"none"}})"},
      {ScoreRequest{"search", kPrompt, {{{}, {7}}}, {1}},
       R"({"op":"score","method":"search","prompt":{"ids":[1,9690,198],"prefix_length":2},)"
       R"("candidates":[{"context":[],"value":[7]}],"fields":[1]})"},
      {CheckRequest{}, R"({"op":"check"})"},
      {GenerateRequest{kPrompt, 8, {2}},
       R"({"op":"generate","prompt":{"ids":[1,9690,198],"prefix_length":2},"max_new_tokens":8,"end_tokens":[2]})"},
      {ScoreRequest{"forked", kPrompt, {{.context = {}, .value = {5, 6}}}},
       R"({"op":"score","method":"forked","prompt":{"ids":[1,9690,198],"prefix_length":2},)"
       R"("candidates":[{"context":[],"value":[5,6]}]})"}};
  for (const auto& [request, line] : requests) {
    EXPECT_EQ(encode_request(request), line + "\n");
    EXPECT_EQ(encode_request(decode_request(line)), line + "\n");
  }
}

TEST(Wire, EveryReplyComesBackWhole) {
  const Inventory inventory{.hardware = {.cpu = "c", .gpus = {{"g", 1ULL << 36U, "d"}}},
                            .source = {.commit = "abc", .files = {{"x.cc", "00"}}}};
  const std::vector<std::pair<Request, Reply>> exchanges = {
      {HelloRequest{}, HelloReply{.runner = "r", .devices = {{"cpu", true, "é"}}, .inventory = inventory}},
      {LoadRequest{}, LoadReply{.context_length = 8192, .model_files = {{"w", {1ULL << 33U, "ff"}}}}},
      {CheckRequest{}, CheckReply{{{"finite", false, std::nullopt, 0.002}}}},
      {GenerateRequest{}, GenerateReply{{4, 2}, "stop", 1.5}},
      {ScoreRequest{}, ScoreReply{{-1}, 2}}};
  for (const auto& [request, reply] : exchanges) {
    const std::string line = encode_reply(reply);
    EXPECT_EQ(line.find('\n'), line.size() - 1);
    EXPECT_EQ(encode_reply(decode_reply(line, request)), line);
  }
}

TEST(Wire, ScoresKeepEveryBit) {
  const std::vector<double> scores = {-0.1 - 0.2, -1e-300, static_cast<double>(-12.345678F)};
  const Reply reply = decode_reply(encode_reply(ScoreReply{scores, 1}), ScoreRequest{});
  EXPECT_EQ(std::get<ScoreReply>(reply).log_likelihoods, scores);
}

TEST(Wire, AScoreThatIsNotFiniteIsNeverReadAsZero) {
  const std::string line = encode_reply(ScoreReply{{std::numeric_limits<double>::quiet_NaN()}, 1});
  EXPECT_THAT([&] { decode_reply(line, ScoreRequest{}); },
              throws<EnvironmentError>("\"score\" is malformed"));
}

TEST(Wire, AnUnknownKeyIsIgnored) {
  EXPECT_TRUE(std::holds_alternative<CheckRequest>(decode_request(R"({"later":1,"op":"check"})")));
  EXPECT_TRUE(std::holds_alternative<CheckReply>(decode_reply(R"({"checks":[],"later":1})", CheckRequest{})));
}

TEST(Wire, AFailureKeepsItsKindAndItsWords) {
  const auto relay = [](const std::exception& error) {
    return [line = encode_failure(error)] { decode_reply(line, HelloRequest{}); };
  };
  EXPECT_THAT(relay(InputError("{}", "no {tensor}\nhere")), throws<InputError>("no {tensor}\nhere"));
  EXPECT_THAT(relay(EnvironmentError("no device")), throws<EnvironmentError>("no device"));
  EXPECT_THAT(relay(std::length_error("bad byte \xFF")), throws<EnvironmentError>("bad byte"));
}

TEST(Wire, AnotherVersionIsNamedWhateverItsReplyLooksLike) {
  EXPECT_THAT([] { decode_reply(R"({"protocol":2,"devices":"changed"})", HelloRequest{}); },
              throws<InputError>("speaks protocol 2", "speaks 1"));
}

TEST(Wire, ALineThatIsNoReplyIsTheRunnersFault) {
  for (const char* line : {"", "Welcome to the cluster", "[]", "7", "{}", R"({"error":"x"})",
                           R"({"checks":[]})", R"({"tokens":[1],"finish_reason":"stop")"}) {
    EXPECT_THAT([&] { decode_reply(line, GenerateRequest{}); }, throws<EnvironmentError>("runner's reply"))
        << line;
  }
}

TEST(Wire, ALineThatIsNoRequestIsTheSendersFault) {
  for (const char* line : {"", "[]", "{}", R"({"op":1})", R"({"op":"generate"})"}) {
    EXPECT_THAT([&] { decode_request(line); }, throws<InputError>("request")) << line;
  }
  EXPECT_THAT([] { decode_request(R"({"op":"fly"})"); }, throws<InputError>("no operation \"fly\""));
}

TEST(Wire, ATokenIdIsNeverRoundedOrWrappedIntoAnother) {
  for (const std::string id : {"1.5", "4294967297", "true"}) {
    const std::string reply = R"({"tokens":[)" + id + R"(],"finish_reason":"stop","inference_ms":1})";
    EXPECT_THAT([&] { decode_reply(reply, GenerateRequest{}); }, throws<EnvironmentError>("malformed")) << id;
    const std::string request = R"({"op":"generate","prompt":{"ids":[)" + id +
                                R"(],"prefix_length":0},"max_new_tokens":1,"end_tokens":[]})";
    EXPECT_THAT([&] { decode_request(request); }, throws<InputError>("malformed")) << id;
  }
}

}  // namespace
}  // namespace assay
