// The input is the body of a streamed reply.
#include <fmt/format.h>

#include <array>
#include <functional>
#include <iterator>

#include "harness/base/random.h"
#include "harness/base/strings.h"
#include "harness/route/http/dialects.h"
#include "harness/route/http/event_stream.h"
#include "tests/fuzz/target.h"

namespace assay::fuzz {
namespace {

using Events = std::vector<StreamEvent>;

Events read_in_pieces(std::string_view bytes, const std::function<std::size_t()>& next_size) {
  EventStream stream;
  Events events;
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, next_size());
    std::ranges::move(stream.feed(piece), std::back_inserter(events));
    bytes.remove_prefix(piece.size());
  }
  std::ranges::move(stream.finish(), std::back_inserter(events));
  return events;
}

Events read_at_once(std::string_view bytes) {
  return read_in_pieces(bytes, [&] { return bytes.size(); });
}

// The same format, read in another way: with the whole text at hand, and no state between reads.
Events expected_events(std::string_view bytes) {
  const std::string text =
      replace_all(replace_all(without_byte_order_mark(bytes), "\r\n", "\n"), "\r", "\n") + "\n";
  Events events;
  std::string type;
  std::optional<std::string> data;
  for (const std::string_view line : split(text, '\n')) {
    const auto value_of = [&](const std::string& field) -> std::optional<std::string> {
      if (line == field) return "";
      if (!line.starts_with(field + ":")) return std::nullopt;
      return std::string(line.substr(field.size() + (line.starts_with(field + ": ") ? 2 : 1)));
    };
    if (const auto value = value_of("data")) data = data ? *data + "\n" + *value : *value;
    type = value_of("event").value_or(type);
    if (!line.empty()) continue;
    if (data) events.push_back({type, *data});
    type.clear();
    data.reset();
  }
  return events;
}

std::string stream_of(const Events& events) {
  std::string text;
  for (const StreamEvent& event : events) {
    if (!event.type.empty()) text += fmt::format("event: {}\n", event.type);
    text += fmt::format("data: {}\n\n", replace_all(event.data, "\n", "\ndata: "));
  }
  return text;
}

// Whatever a server sends, a dialect throws only BadReply, which fails one request and not the run.
void read_in_each_dialect(const Events& events) {
  static const Quirks quirks;
  static const BodyOptions options{.stream = true, .quirks = &quirks};
  static const std::array readers = {
      kLlamaCppDialect.generate({}, options).read, kCompletionsDialect.generate({}, options).read,
      kChatDialect.chat({}, options).read, kCompletionsDialect.score({}, options).read};
  std::array<ServerReply, readers.size()> replies;
  for (const StreamEvent& event : events) {
    const std::optional<Json> document = try_parse_json(event.data);
    if (!document || !document->is_object() || error_in(*document)) continue;
    for (std::size_t i = 0; i < readers.size(); ++i) {
      try {
        readers.at(i)(*document, replies.at(i));
      } catch (const BadReply&) {
        replies.at(i) = {};
      }
      require(std::ranges::all_of(replies.at(i).tokens, [](TokenId id) { return id >= 0; }),
              "no id is negative");
    }
  }
}

bool check(std::string_view input) {
  const Events events = read_at_once(input);
  require(events == expected_events(input), "the events are those of the plain reading");
  require(events == read_in_pieces(input, [] { return 1; }), "reads of one byte give the same events");
  Random random(std::hash<std::string_view>()(input));
  require(events == read_in_pieces(input, [&] { return random.below(12); }),
          "any reads give the same events");
  require(events == read_at_once(stream_of(events)), "written events read back the same");
  read_in_each_dialect(events);
  return !events.empty();
}

std::vector<std::string> seeds() {
  const auto as_data = [](const std::vector<std::string>& documents) {
    Events events;
    for (const std::string& document : documents) events.push_back({.data = document});
    return stream_of(events);
  };
  const std::string odd_stream =
      "\xEF\xBB\xBF: a comment\r\nevent: ping\rdata\r\n\r\nid: 1\ndata:a\ndata:  b\n\nevent: error\ndata: "
      "서울";
  return {
      odd_stream,
      as_data({R"({"content":"a","tokens":[5],"stop":false})",
               R"({"stop":true,"stop_type":"limit","truncated":false,"tokens_evaluated":9,)"
               R"("tokens_predicted":1,"timings":{"cache_n":0}})"}),
      as_data({R"({"choices":[{"text":"a","token_ids":[5,6],"finish_reason":"stop"}]})", "[DONE]"}),
      as_data({R"({"choices":[{"delta":{"content":"a","reasoning":"b"}}]})",
               R"({"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,)"
               R"("prompt_tokens_details":{"cached_tokens":0}}})"}),
      as_data({R"({"choices":[{"message":{"content":null},"logprobs":{"token_logprobs":[null,-0.5]}}]})"}),
      as_data({R"({"model":"m","choices":[{"delta":{"refusal":"no","content":[{"type":"text","text":"a"},)"
               R"({"type":"thinking","thinking":[{"text":"b"}]}]}}],"usage":{"total_tokens":9}})"}),
      as_data({R"({"error":{"message":"full"}})", R"({"object":"error","message":[1]})"}),
  };
}

}  // namespace

Target event_stream_target() { return {"event_stream", check, seeds}; }

}  // namespace assay::fuzz
