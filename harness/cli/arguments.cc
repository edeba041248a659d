#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/cli/command.h"

namespace assay {
namespace {

// The parser would take an empty value for an absent one.
template <typename T>
CLI::Option* add_optional(CLI::App& parser, const char* name, std::optional<T>& value, const char* help) {
  return parser.add_option_function<T>(name, [&value](const T& given) { value = given; }, help);
}

[[noreturn]] void refuse_extras(const CLI::App& parser, std::span<const Subcommand> commands) {
  const std::string extra = parser.remaining(true).front();
  std::vector<std::string> known;
  if (parser.get_subcommands().empty()) {
    for (const Subcommand& command : commands) known.emplace_back(command.name);
    throw InputError("unknown command \"{}\"{}", extra, suggestion_or_list(extra, known));
  }
  const CLI::App& command = *parser.get_subcommands().front();
  for (const CLI::Option* option : command.get_options()) known.push_back(option->get_name());
  const std::string nearest = suggestion(extra.substr(0, extra.find('=')), known);
  throw InputError("{} does not take \"{}\"{}", command.get_name(), extra,
                   nearest.empty() ? fmt::format("; see assay {} --help", command.get_name()) : nearest);
}

}  // namespace

void Arguments::positional(const char* name, std::string& value, const char* help) {
  parser_->add_option(name, value, help)->required()->type_name("");
}

void Arguments::positional(const char* name, std::optional<std::string>& value, const char* help) {
  add_optional(*parser_, name, value, help)->type_name("");
}

void Arguments::positionals(const char* name, std::vector<std::string>& values, const char* help) {
  parser_->add_option(name, values, help)->type_name("");
}

void Arguments::option(const char* name, const char* value_name, std::optional<std::string>& value,
                       const char* help) {
  add_optional(*parser_, name, value, help)->type_name(value_name);
}

void Arguments::choice(const char* name, std::optional<std::string>& value,
                       std::span<const std::string_view> allowed, const char* help) {
  add_optional(*parser_, name, value, help)
      ->type_name(fmt::to_string(fmt::join(allowed, "|")))
      ->check(CLI::IsMember(std::vector<std::string>(allowed.begin(), allowed.end())).description(""));
}

void Arguments::number(const char* name, std::optional<int>& value, int least, int most, const char* help) {
  add_optional(*parser_, name, value, help)->type_name("N")->check(CLI::Range(least, most).description(""));
}

void Arguments::list(const char* name, const char* value_name,
                     std::optional<std::vector<std::string>>& values, const char* help) {
  const auto add_items = [&values, name](const std::string& given) {
    if (!values) values.emplace();
    for (const std::string_view item : split(given, ',')) {
      if (!trim(item).empty()) values->emplace_back(trim(item));
    }
    if (values->empty()) throw InputError("{} needs at least one value", name);
  };
  parser_->add_option_function<std::string>(name, add_items, help)->type_name(value_name)->trigger_on_parse();
}

void Arguments::flag(const char* name, bool& value, const char* help) {
  parser_->add_flag(name, value, help);
}

void Arguments::toggle(const std::string& name, std::optional<bool>& value, const char* help) {
  parser_->add_flag_callback("--" + name, [&value] { value = true; }, help);
  parser_
      ->add_flag_callback(
          "--no-" + name, [&value] { value = false; }, "The opposite, over a suite or route")
      ->excludes("--" + name);
}

ExitCode dispatch(std::span<const Subcommand> commands, std::span<char*> argv) {
  CLI::App parser("Benchmarks language models that return structured answers, and keeps a record to audit.",
                  "assay");
  parser.set_version_flag("--version", "assay " ASSAY_VERSION);
  parser.require_subcommand(0, 1);
  std::string root;
  Invocation invocation{.arguments = {argv.begin() + 1, argv.end()}};
  const auto add_common_options = [&](CLI::App& to) {
    to.add_option("--root", root, "Where exploratory/ and final/ are (default: here)")->type_name("DIR");
    to.add_flag_callback(
        "--json", [&] { invocation.json = true; }, "Print one JSON document and nothing else");
  };
  std::vector<Action> actions;
  for (const Subcommand& command : commands) {
    CLI::App& subparser = *parser.add_subcommand(command.name, command.summary);
    subparser.footer(fmt::format("Example: {}", command.example));
    Arguments arguments(subparser);
    actions.push_back(command.declare(arguments));
    add_common_options(subparser);
  }
  add_common_options(parser);

  try {
    parser.parse(static_cast<int>(argv.size()), argv.data());
  } catch (const CLI::Success& asked_for_help) {
    parser.exit(asked_for_help);
    return ExitCode::kDone;
  } catch (const CLI::ExtrasError&) {
    refuse_extras(parser, commands);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
  invocation.root = root.empty() ? "." : root;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (parser.got_subcommand(commands[i].name)) return actions[i](invocation);
  }
  throw InputError("no command was given\n\n{}", trim(parser.help()));
}

void print(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader such as `head` may leave early.
  if (!written && errno != EPIPE) throw EnvironmentError("cannot write the results: {}", system_error_text());
}

}  // namespace assay
