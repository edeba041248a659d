#include <fmt/ranges.h>
#include <cmath>

#include <CLI/CLI.hpp>
#include <charconv>
#include <map>

#include "harness/base/strings.h"
#include "harness/cli/command.h"

namespace assay {
namespace {

// The parser would take an empty value for an absent one.
CLI::Option* add_optional(CLI::App& parser, const std::string& name, std::optional<std::string>& value,
                          const std::string& help) {
  return parser.add_option_function<std::string>(
      name, [&value](const std::string& given) { value = given; }, help);
}

// The parser's own conversion reads 1,2,4 as 124 and 010 as 8.
int read_number(const std::string& name, const std::string& text, int least, int most) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  if (text == std::to_string(number) && number >= least && number <= most) return number;
  throw InputError(
      "{} takes one whole number from {} to {}, in plain digits with no leading zero, and not \"{}\"", name,
      least, most, abbreviate(text, 40));
}

std::vector<std::string> command_names(const CLI::App& parser) {
  std::vector<std::string> names;
  for (const CLI::App* command : parser.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

[[noreturn]] void refuse_extras(const CLI::App& parser) {
  const std::string extra = parser.remaining(true).front();
  const CLI::App* command = &parser;
  std::string name;
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    name += (name.empty() ? "" : " ") + command->get_name();
  }
  std::vector<std::string> known = command_names(*command);
  if (!known.empty()) throw InputError("unknown command \"{}\"{}", extra, suggestion_or_list(extra, known));
  for (const CLI::Option* option : command->get_options()) known.push_back(option->get_name());
  const std::string nearest = suggestion(extra.substr(0, extra.find('=')), known);
  throw InputError("{} does not take \"{}\"{}", name, extra,
                   nearest.empty() ? fmt::format("; see assay {} --help", name) : nearest);
}

void add_common_options(CLI::App& parser, std::string& root, bool& json) {
  parser.add_option("--root", root, "Where exploratory/ and final/ are (default: here)")->type_name("DIR");
  parser.add_flag_callback("--json", [&json] { json = true; }, "Print one JSON document and nothing else");
  for (CLI::App* command : parser.get_subcommands({})) add_common_options(*command, root, json);
}

}  // namespace

void Arguments::positional(const std::string& name, std::string& value, const std::string& help) {
  parser_->add_option(name, value, help)->required()->type_name("");
}

void Arguments::positional(const std::string& name, std::optional<std::string>& value,
                           const std::string& help) {
  add_optional(*parser_, name, value, help)->type_name("");
}

void Arguments::positionals(const std::string& name, std::vector<std::string>& values,
                            const std::string& help) {
  parser_->add_option(name, values, help)->type_name("");
}

void Arguments::option(const std::string& name, const char* value_name, std::optional<std::string>& value,
                       const std::string& help) {
  add_optional(*parser_, name, value, help)->type_name(value_name);
}

void Arguments::choice(const std::string& name, std::optional<std::string>& value,
                       std::span<const std::string_view> allowed, const std::string& help) {
  add_optional(*parser_, name, value, help)
      ->type_name(fmt::to_string(fmt::join(allowed, "|")))
      ->check(CLI::IsMember(std::vector<std::string>(allowed.begin(), allowed.end())).description(""));
}

void Arguments::number(const std::string& name, std::optional<int>& value, int least, int most,
                       const std::string& help) {
  const auto read = [&value, name, least, most](const std::string& given) {
    value = read_number(name, given, least, most);
  };
  parser_->add_option_function<std::string>(name, read, help)->type_name("N");
}

std::optional<double> read_real(const std::string& word) {
  const Json number = try_parse_json(word.starts_with('.') ? "0" + word : word).value_or(Json());
  return number.is_number() ? std::optional(number.get<double>()) : std::nullopt;
}

void Arguments::real(const std::string& name, const char* value_name, std::optional<double>& value,
                     double most, const std::string& help) {
  const auto take = [&value, name, most](const std::string& given) {
    value = read_real(given);
    if (!value || *value < 0 || *value > most) {
      throw InputError(
          R"({} needs a number from 0{}, not "{}")", name,
          std::isinf(most) ? "" : fmt::format(" to {}{}", most, most == 1 ? ", such as 0.9" : ""), given);
    }
  };
  parser_->add_option_function<std::string>(name, take, help)->type_name(value_name);
}

void Arguments::repeated(const std::string& name, const char* value_name, std::vector<std::string>& values,
                         const std::string& help) {
  const auto add = [&values](const std::string& given) { values.push_back(given); };
  parser_->add_option_function<std::string>(name, add, help)->type_name(value_name)->trigger_on_parse();
}

void Arguments::list(const std::string& name, const char* value_name,
                     std::optional<std::vector<std::string>>& values, const std::string& help) {
  const auto add_items = [&values, name](const std::string& given) {
    if (!values) values.emplace();
    for (const std::string_view item : split(given, ',')) {
      if (!trim(item).empty()) values->emplace_back(trim(item));
    }
    if (values->empty()) throw InputError("{} needs at least one value", name);
  };
  parser_->add_option_function<std::string>(name, add_items, help)->type_name(value_name)->trigger_on_parse();
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  parser_->add_flag(name, value, help);
}

void Arguments::toggle(const std::string& name, std::optional<bool>& value, const std::string& help) {
  parser_->add_flag_callback("--" + name, [&value] { value = true; }, help);
  parser_
      ->add_flag_callback(
          "--no-" + name, [&value] { value = false; }, "The opposite, over a suite or route")
      ->excludes("--" + name);
}

Action Arguments::subcommands(std::span<const Subcommand> commands) {
  parser_->require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  for (const Subcommand& command : commands) {
    CLI::App& subparser = *parser_->add_subcommand(command.name, command.summary);
    subparser.footer(fmt::format("Example: {}", command.example));
    Arguments arguments(subparser);
    actions[&subparser] = command.declare(arguments);
  }
  const auto named = [parser = parser_, actions] {
    const std::vector<CLI::App*> given = parser->get_subcommands();
    if (given.empty()) throw InputError("no command was given\n\n{}", trim(parser->help()));
    return actions.at(given.front());
  };
  return {[named](const Invocation& invocation) { return named().execute(invocation); },
          [named](const Invocation& invocation) {
            return named().needs_runner && named().needs_runner(invocation);
          }};
}

ExitCode dispatch(std::span<const Subcommand> commands, std::span<char*> argv) {
  CLI::App parser("Benchmarks language models that return structured answers, and keeps a record to audit.",
                  "assay");
  parser.set_version_flag("--version", "assay " ASSAY_VERSION);
  std::string root;
  Invocation invocation{.arguments = {argv.begin() + 1, argv.end()}};
  const Action action = Arguments(parser).subcommands(commands);
  add_common_options(parser, root, invocation.json);
  parser.footer("Example: assay run diagnostic");

  try {
    parser.parse(static_cast<int>(argv.size()), argv.data());
  } catch (const CLI::Success& asked_for_help) {
    parser.exit(asked_for_help);
    return ExitCode::kDone;
  } catch (const CLI::ExtrasError&) {
    refuse_extras(parser);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
  invocation.root = root.empty() ? "." : root;
  if (!environment_variable("ASSAY_ASK_PART")) return action.execute(invocation);
  print(action.needs_runner(invocation) ? "runner\n" : "harness\n");
  return ExitCode::kDone;
}

}  // namespace assay
