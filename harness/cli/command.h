// What a command is. Each has a file of its own, which defines its function in commands.h.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/errors.h"
#include "harness/route/route_file.h"

namespace CLI {
class App;
}

namespace assay {

class Arguments;

// What every command is given.
struct Invocation {
  std::filesystem::path root;
  bool json = false;
  std::vector<std::string> arguments;  // as typed, without the program's name
};

// For a command that reads every run under the root. Throws InputError if there is no such folder.
void require_root(const Invocation& invocation);

// The route that --route names, or the runner here.
RouteSpec route_in(const std::optional<std::string>& file);

struct Action {
  std::function<ExitCode(const Invocation&)> execute;
  // For a command that may run a model: whether it would start the runner that is built with this program.
  std::function<bool(const Invocation&)> needs_runner;
};

struct Subcommand {
  const char* name;
  const char* summary;
  const char* example;
  // Binds the arguments, and returns what to do once they are parsed.
  Action (*declare)(Arguments&);
};

// A number as a flag takes it, such as "0.5" or ".5".
std::optional<double> read_real(const std::string& word);

// Binds a command's arguments to variables. It keeps the parser's large header in one file.
class Arguments {
 public:
  explicit Arguments(CLI::App& parser) : parser_(&parser) {}

  void positional(const std::string& name, std::string& value, const std::string& help);
  void positional(const std::string& name, std::optional<std::string>& value, const std::string& help);
  void positionals(const std::string& name, std::vector<std::string>& values, const std::string& help);

  // `value_name` stands for the value in the help.
  void option(const std::string& name, const char* value_name, std::optional<std::string>& value,
              const std::string& help);
  void choice(const std::string& name, std::optional<std::string>& value,
              std::span<const std::string_view> allowed, const std::string& help);
  void number(const std::string& name, std::optional<int>& value, int least, int most,
              const std::string& help);
  // From 0 to `most`.
  void real(const std::string& name, const char* value_name, std::optional<double>& value, double most,
            const std::string& help);
  // Separated by commas, or given several times.
  void list(const std::string& name, const char* value_name, std::optional<std::vector<std::string>>& values,
            const std::string& help);
  // Given several times, and never split.
  void repeated(const std::string& name, const char* value_name, std::vector<std::string>& values,
                const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);
  // --name and --no-name.
  void toggle(const std::string& name, std::optional<bool>& value, const std::string& help);

  // Commands within this one. The action runs the one that was named.
  Action subcommands(std::span<const Subcommand> commands);

 private:
  CLI::App* parser_;
};

// Parses the command line and runs the command that it names. Bad usage is an InputError. With ASSAY_ASK_PART
// set, it only prints what the launcher must build for that command: `runner` or `harness`.
ExitCode dispatch(std::span<const Subcommand> commands, std::span<char*> argv);

// Writes results to stdout. Throws EnvironmentError if they cannot be written.
void print(std::string_view text);

}  // namespace assay
