#include "harness/measure/decide.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <sys/stat.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/measure/preflight.h"
#include "harness/measure/rig.h"
#include "harness/suite/suite_file.h"
#include "harness/text/fields.h"
#include "harness/text/schema.h"
#include "harness/text/schema_references.h"

namespace assay {
namespace {

constexpr std::string_view kCaseId = "text";

// A run's messages name a case, and point to other methods; neither means anything here.
std::string for_one_text(std::string_view message) {
  const std::string lead = fmt::format("case \"{}\": ", kCaseId);
  if (message.starts_with(lead)) message.remove_prefix(lead.size());
  if (message.ends_with("with --methods")) message = message.substr(0, message.rfind("; choose"));
  return std::string(message);
}

void require_scorable(const Json& schema, const std::filesystem::path& file) {
  try {
    validate_schema(schema);
    check_references(schema);
    scorable_fields(schema);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

// The case whose schema and examples stand for the suite's; null if it has its own.
const Case* model_case(Suite& suite, const std::optional<std::string>& like,
                       const std::filesystem::path& file) {
  if (like) {
    if (suite.cases.empty()) throw InputError("{} generates its cases; leave --like out", file.string());
    select_cases(suite, {*like}, std::nullopt);
    return &suite.cases.front();
  }
  if (suite.schema) return nullptr;
  const Case& first = suite.cases.front();
  const auto is_alike = [&](const Case& item) {
    return item.schema == first.schema && item.examples == first.examples &&
           item.instruction == first.instruction && item.prefill == first.prefill;
  };
  if (std::ranges::all_of(suite.cases, is_alike)) return &first;
  throw InputError("{}: the cases differ in their schemas or examples; choose one, as in: --like {}",
                   file.string(), first.id);
}

Decision ask(const Suite& suite, const RouteSpec& route, Observer& observer) {
  for (const std::string& warning : check_schemas(suite, route.server.has_value())) {
    observer.warning(for_one_text(warning));
  }
  Rig rig(suite, methods_of(suite), suite.model(), route, 1, observer);
  rig.start();
  Row row = rig.requester().ask({.item = &suite.cases.front(), .method = kConstrained}).row;
  if (row.error) throw EnvironmentError("the request failed: {}", *row.error);
  RunRecord record = rig.describe();
  return {std::move(row), std::move(record.model), execution_of(record.settings)};
}

// Far past any model's context; it ends an input that never does.
constexpr std::size_t kMostTextBytes = std::size_t{16} << 20U;

// Unlike read_file, this gives way to Ctrl-C.
std::string read_stream() {
  std::string bytes;
  std::array<char, 65536> block{};
  while (bytes.size() <= kMostTextBytes) {
    throw_if_interrupted();
    const ssize_t size = ::read(STDIN_FILENO, block.data(), block.size());
    if (size == 0) return std::string(without_byte_order_mark(bytes));
    if (size > 0) {
      bytes.append(block.data(), static_cast<std::size_t>(size));
    } else if (errno != EINTR) {
      throw InputError("cannot read standard input: {}", system_error_text());
    }
  }
  throw InputError("standard input holds over {} MiB; decide answers one text", kMostTextBytes >> 20U);
}

// A whole file that a person saved, which may be UTF-16.
bool input_is_a_small_file() {
  struct stat status{};
  return ::fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
         std::cmp_less_equal(status.st_size, kMostTextBytes) && ::lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
}

std::string read_standard_input(Observer& observer) {
  if (::isatty(STDIN_FILENO) != 0) observer.status("type the text, then Ctrl-D on a line of its own");
  std::string text = input_is_a_small_file() ? read_text_file("/dev/stdin") : read_stream();
  // As a shell does, so that `echo TEXT |` gives the prompt that TEXT gives.
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

}  // namespace

std::string read_typed_text(const std::optional<std::string>& argument, Observer& observer) {
  std::string text = argument && *argument != "-" ? *argument : read_standard_input(observer);
  if (trim(text).empty()) throw InputError("the text is empty; give it as an argument or on standard input");
  // The writer replaces whatever is not UTF-8.
  if (Json::parse(dump_compact(text)).get<std::string>() != text) {
    throw InputError("the text is not UTF-8; convert it, as with: iconv -f WINDOWS-1252 -t UTF-8");
  }
  return text;
}

Suite question_from_schema(const std::filesystem::path& file) {
  Suite question;
  question.schema = std::make_shared<const Json>(read_json_file(file));
  const Json& schema = *question.schema;
  if (!schema.contains("properties") && (schema.contains("cases") || schema.contains("generator"))) {
    throw InputError("{} is a suite, not a schema; give it with --suite", file.string());
  }
  require_scorable(schema, file);
  return question;
}

Suite question_from_suite(const std::filesystem::path& file, const std::optional<std::string>& like) {
  Suite question = read_suite_file(file);
  if (const Case* item = model_case(question, like, file)) {
    question.schema = item->schema;
    question.examples = item->examples;
    if (item->instruction) question.instruction = *item->instruction;
    if (item->prefill) question.prefill = *item->prefill;
  }
  require_scorable(*question.schema, file);
  question.cases.clear();
  question.frozen.reset();
  question.generator.reset();
  return question;
}

Decision decide(Suite question, std::string text, const Settings& flags, const RouteSpec& route,
                Observer& observer) {
  question.settings = overlay(flags, overlay(route.settings, question.settings));
  question.settings.methods = std::vector{std::string(kConstrained)};
  question.cases.push_back({.id = std::string(kCaseId),
                            .context = std::move(text),
                            .schema = question.schema,
                            .examples = question.examples});
  try {
    return ask(question, route, observer);
  } catch (const InputError& error) {
    throw InputError("{}", for_one_text(error.what()));
  }
}

}  // namespace assay
