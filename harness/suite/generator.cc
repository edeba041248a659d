#include "harness/suite/generator.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <set>
#include <unordered_map>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/base/object_reader.h"
#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "harness/suite/passage.h"
#include "harness/suite/suite.h"
#include "harness/text/prompt_size.h"

namespace assay {
namespace {

constexpr int kMostVariants = 1000;
constexpr int kMostTokens = 1 << 21;

std::string length_name(int length) { return length == kShortLength ? "short" : std::to_string(length); }

template <typename T>
void require_distinct(const ObjectReader& reader, std::string_view key, const std::vector<T>& items) {
  if (items.empty() || std::set<T>(items.begin(), items.end()).size() != items.size()) {
    reader.fail(key, "a list that is not empty and has nothing twice");
  }
}

std::vector<std::string> read_tasks(ObjectReader& reader) {
  const std::vector<std::string> known = passage_tasks();
  std::vector<std::string> tasks = reader.strings("tasks").value_or(known);
  for (const std::string& task : tasks) {
    if (std::ranges::find(known, task) == known.end()) {
      throw InputError("{}: unknown task \"{}\"{}", reader.where(), task, suggestion_or_list(task, known));
    }
  }
  require_distinct(reader, "tasks", tasks);
  return tasks;
}

std::vector<int> read_lengths(const ObjectReader& reader, const Json& list) {
  std::vector<int> lengths;
  for (const Json& length : list) {
    const bool is_count = length.is_number_integer() && length >= 1 && length <= kMostTokens;
    if (!is_count && length != "short") {
      reader.fail("lengths", fmt::format("a list of \"short\" and token counts from 1 to {}", kMostTokens));
    }
    lengths.push_back(is_count ? length.get<int>() : kShortLength);
  }
  require_distinct(reader, "lengths", lengths);
  return lengths;
}

// Each case has draws of its own, so it stays the same whatever other cases there are.
Passage draw_passage(const Generator& generator, const Case& item) {
  const std::string hash = sha256(fmt::format("{}/{}", generator.seed, item.id));
  return {item.tags.at("task"), std::stoull(hash.substr(0, 16), nullptr, 16)};
}

// Sizes filler from each sentence's own token count, so that a long prompt is encoded about once.
class FillerSizer {
 public:
  FillerSizer(const Suite& suite, const ModelText& text) : suite_(&suite), text_(&text) {}

  // The number of sentences that brings the whole prompt nearest to `target` from below.
  std::size_t sentences_for(Passage& passage, std::int64_t target) {
    std::size_t count = kFewestFillerSentences;
    std::int64_t tokens = prompt_tokens(passage, count);
    while (tokens + cost(passage, count) <= target) {
      while (tokens + cost(passage, count) <= target) tokens += cost(passage, count++);
      tokens = prompt_tokens(passage, count);
    }
    // Only where tokens span sentences can the sum have been too low.
    while (tokens > target && count > kFewestFillerSentences) {
      while (tokens > target && count > kFewestFillerSentences) tokens -= cost(passage, --count);
      tokens = prompt_tokens(passage, count);
    }
    return count;
  }

  std::int64_t prompt_tokens(Passage& passage, std::size_t sentences) const {
    const std::vector<Turn> turns =
        build_turns(suite_->instruction, *suite_->schema, *suite_->examples, passage.text(sentences));
    return std::ssize(encode_new_prompt(*text_, turns, suite_->prefill).ids);
  }

 private:
  std::int64_t cost(Passage& passage, std::size_t index) {
    // A template that cuts the text would never let the prompt reach its length.
    if (index > kMostTokens) throw InputError("the chat template does not pass the whole text on");
    const std::string& sentence = passage.filler(index);
    std::int64_t& tokens = costs_[sentence];
    if (tokens == 0) {
      const std::string spaced = ' ' + sentence;
      tokens =
          std::max<std::int64_t>(1, std::ssize(text_->tokenizer().encode_continuations({&spaced, 1})[0]));
    }
    return tokens;
  }

  const Suite* suite_;
  const ModelText* text_;
  std::unordered_map<std::string, std::int64_t> costs_;
};

// Cases with no text yet. Returns the length of each by its id.
std::unordered_map<std::string, int> list_cases(Suite& suite) {
  std::unordered_map<std::string, int> lengths;
  for (const int length : suite.generator->lengths) {
    for (const std::string& task : suite.generator->tasks) {
      for (int variant = 1; variant <= suite.generator->variants; ++variant) {
        suite.cases.push_back({.id = fmt::format("{}-{}-{}", task, length_name(length), variant),
                               .schema = suite.schema,
                               .examples = suite.examples,
                               .tags = {{"task", task}, {"length", length_name(length)}}});
        lengths[suite.cases.back().id] = length;
      }
    }
  }
  return lengths;
}

}  // namespace

Generator read_generator(const Json& json, const std::string& where, std::uint64_t default_seed,
                         bool is_record) {
  ObjectReader reader(json, where);
  Generator generator;
  generator.seed = static_cast<std::uint64_t>(
      reader.integer("seed", 0, std::numeric_limits<std::int64_t>::max()).value_or(default_seed));
  generator.variants =
      static_cast<int>(reader.integer("variants", 1, kMostVariants).value_or(generator.variants));
  generator.tasks = read_tasks(reader);
  if (const Json* lengths = reader.array("lengths")) generator.lengths = read_lengths(reader, *lengths);
  check_case_count(generator.case_count(), where);
  if (const Json* object = is_record ? reader.object("lowered") : nullptr) {
    ObjectReader lowered(*object, where + ": lowered");
    for (const int length : generator.lengths) {
      if (const auto target = lowered.integer(length_name(length), 1, length)) {
        generator.lowered[length] = static_cast<int>(*target);
      }
    }
    lowered.reject_unknown_keys();
  }
  reader.reject_unknown_keys();
  return generator;
}

Json generator_to_json(const Generator& generator) {
  Json json = {{"seed", generator.seed}, {"variants", generator.variants}, {"tasks", generator.tasks}};
  for (const int length : generator.lengths) {
    json["lengths"].push_back(length == kShortLength ? Json("short") : Json(length));
  }
  for (const auto& [length, target] : generator.lowered) json["lowered"][length_name(length)] = target;
  return json;
}

void generate_cases(Suite& suite, const ModelText& text, const std::vector<std::string>& ids,
                    std::optional<int> limit) {
  const std::unordered_map<std::string, int> lengths = list_cases(suite);
  select_cases(suite, ids, limit);
  Generator generator = *suite.generator;
  const std::int64_t room =
      text.context_length().value_or(std::numeric_limits<int>::max()) - suite.max_new_tokens;
  FillerSizer sizer(suite, text);
  for (Case& item : suite.cases) {
    throw_if_interrupted();
    Passage passage = draw_passage(generator, item);
    std::size_t sentences = kFewestFillerSentences;
    if (const int length = lengths.at(item.id); length != kShortLength) {
      const std::int64_t target = std::min<std::int64_t>(length, room);
      if (const std::int64_t least = sizer.prompt_tokens(passage, sentences); least > target) {
        throw InputError(
            R"(case "{}": its shortest prompt has {} tokens, and {}; change the generator's "lengths")",
            item.id, least,
            target == length ? fmt::format("its length is {}", length)
                             : fmt::format("the model's context of {} must also hold an answer of {}",
                                           *text.context_length(), suite.max_new_tokens));
      }
      if (target < length) {
        generator.lowered[length] = static_cast<int>(target);
        item.tags["lowered_to"] = std::to_string(target);
      }
      sentences = sizer.sentences_for(passage, target);
    }
    item.context = passage.text(sentences);
    item.expected["answer"] = passage.answer();
  }
  suite.generator = std::make_shared<const Generator>(std::move(generator));
}

}  // namespace assay
