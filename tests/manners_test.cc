// What every command owes its user.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "harness/base/strings.h"
#include "tests/shell.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::Not;

class Terminal {
 public:
  Terminal() : near_(::posix_openpt(O_RDWR | O_NOCTTY)) {
    if (!near_ || ::grantpt(near_.get()) != 0 || ::unlockpt(near_.get()) != 0) return;
    name_ = ::ptsname(near_.get());
    far_ = Descriptor(::open(name_.c_str(), O_RDWR | O_NOCTTY));
  }

  bool is_open() const { return static_cast<bool>(far_); }
  const std::string& name() const { return name_; }
  void type(std::string_view keys) const { write_all(near_, keys, name_); }

  // All that was written so far, which must fit the terminal's buffer.
  std::string screen() const {
    write_all(far_, "<end>", name_);
    std::string text;
    std::array<char, 4096> block{};
    while (!text.ends_with("<end>")) {
      const ssize_t size = ::read(near_.get(), block.data(), block.size());
      if (size <= 0) break;
      text.append(block.data(), static_cast<std::size_t>(size));
    }
    return text;
  }

 private:
  Descriptor near_;
  Descriptor far_;
  std::string name_;
};

// As its help lists them, so that a new command is checked without being named here.
Words commands_in(const std::string& help) {
  Words names;
  const std::size_t start = to_lower(help).find("\nsubcommands:");
  if (start == std::string::npos) return names;
  for (const std::string_view line : split(std::string_view(help).substr(start), '\n')) {
    if (line.size() > 2 && line.starts_with("  ") && line[2] != ' ') {
      names.emplace_back(split(line.substr(2), ' ').front());
    }
  }
  return names;
}

int check_help(const Workspace& here, const Words& command) {
  const CommandResult result = here.assay(command + Words{"--help"});
  const std::string name = fmt::to_string(fmt::join(Words{"assay"} + command, " "));
  EXPECT_THAT(result, exits(0, "Example: " + name));
  EXPECT_EQ(result.error_output, "");
  const Words inner = commands_in(result.output);
  const std::size_t example = std::min(result.output.find("Example: "), result.output.size());
  const std::string words = replace_all(result.output.substr(example), "\n", " ");
  for (const std::string_view word : split(words, ' ')) {
    if (!inner.empty() || !word.starts_with("--")) continue;
    EXPECT_THAT(result.output.substr(0, example), HasSubstr(std::string(word))) << name;
  }
  int count = 1;
  for (const std::string& next : inner) count += check_help(here, command + Words{next});
  return count;
}

TEST(Manners, EveryCommandHasHelpWithAnExampleOfItsOwnFlags) { EXPECT_GE(check_help(Workspace(), {}), 19); }

TEST(Manners, TheVersionIsOneLine) {
  EXPECT_THAT(Workspace().assay({"--version"}).output, testing::MatchesRegex("assay [0-9]+\\.[0-9.]+\n"));
}

std::vector<Words> commands_on(const std::string& run) {
  return {{"show", run},
          {"diff", run},
          {"audit", run},
          {"rescore", run, "--lenient", "fence"},
          {"manifest", run, "--cyclonedx"}};
}

TEST(Manners, APrefixOrLatestNamesARunEverywhere) {
  const Workspace here;
  const std::string older = here.finished_run({"--label", "zebra", "--repeats", "1"}).filename();
  const fs::path run = here.finished_run({"--label", "aardvark"});
  fs::create_directories(here / "exploratory/small/notes");
  const std::string name = run.filename();
  for (const std::string& short_name : Words{"latest", name.substr(0, name.size() - 4)}) {
    const std::vector<Words> by_path = commands_on("exploratory/small/" + name);
    const std::vector<Words> by_name = commands_on(short_name);
    for (std::size_t i = 0; i < by_name.size(); ++i) {
      const CommandResult result = here.assay(by_name[i]);
      EXPECT_THAT(result, exits(0)) << by_name[i][0];
      EXPECT_EQ(result.output, here.assay(by_path[i]).output);
    }
    const std::string page = short_name + ".html";
    ASSERT_THAT(here.assay({"report", short_name, "--out", page}), exits(0));
    EXPECT_THAT(read_file(here / page), testing::AllOf(HasSubstr("aardvark"), Not(HasSubstr("zebra"))));
    unseal(run, 8);
    EXPECT_THAT(here.resume(short_name), exits(0, name));
  }
  for (const Words& command : commands_on("2")) EXPECT_THAT(here.assay(command), exits(2, older, name));
}

TEST(Manners, BarsAreForTerminalsAndHaveNoColour) {
  const Workspace here;
  EXPECT_EQ(here.run().error_output.find_first_of("\r\x1b"), std::string::npos);

  const Terminal terminal;
  if (!terminal.is_open()) GTEST_SKIP() << "there are no pseudo-terminals here";
  const Words run = Workspace::fake_run({"--limit", "1", "--methods", "constrained"});
  const std::string script = fmt::format("TERM=xterm NO_COLOR=1 \"$@\" >{0} 2>{0}", terminal.name());
  ASSERT_THAT(in_shell(here, script, run), exits(0));
  const std::string screen = terminal.screen();
  EXPECT_THAT(screen, HasSubstr("\r\x1b[K"));
  EXPECT_THAT(replace_all(screen, "\x1b[K", ""), Not(HasSubstr("\x1b")));
}

TEST(Manners, DecideSaysThatItWaitsForATerminal) {
  const Workspace here;
  const Terminal terminal;
  if (!terminal.is_open()) GTEST_SKIP() << "there are no pseudo-terminals here";
  terminal.type("I was charged twice!\n\x04");
  EXPECT_THAT(in_shell(here, "\"$@\" <" + terminal.name(),
                       {"decide", "--suite", "suite.json", "--model", "model", "--route", "route.json"}),
              exits(0, "Ctrl-D", "billing"));
}

TEST(Manners, ARouteMayComeThroughAPipe) {
  const Workspace here;
  for (const Words& command : {Words{"run"}, Words{"load", "--rates", "40", "--duration", "0.1"}}) {
    EXPECT_THAT(in_shell(here, R"(cat route.json | "$@")",
                         command + Words{"suite.json", "--model", "model", "--route", "/dev/stdin"}),
                exits(0));
  }
}

TEST(Manners, AClosedPipeIsQuiet) {
  const Workspace here;
  here.finished_run({"--final"});
  // The reader has come and gone before the program starts.
  const std::string script = "rm -f pipe; mkfifo pipe; : <pipe & exec >pipe; wait; \"$@\"";
  std::vector<Words> commands = commands_on("latest");
  commands.insert(commands.end(), {{"list"}, {"tables"}, {"doctor", "--route", "route.json"}});
  commands.insert(commands.end(), {{"--help"}, {"--version"}, {"show", "latest", "--json"}});
  for (const Words& command : commands) {
    const CommandResult result = in_shell(here, script, command);
    EXPECT_THAT(result, exits(0)) << command[0];
    EXPECT_THAT(result.error_output, Not(testing::ContainsRegex("assay: |pipe"))) << command[0];
  }
}

// NOLINTBEGIN(misc-misleading-bidirectional)
// An escape code in 7 and in 8 bits, a carriage return, an override and an isolate.
constexpr std::array<std::string_view, 5> kControls = {"\x1b", "\xC2\x9B", "\r", "\xE2\x80\xAE",
                                                       "\xE2\x81\xA6"};
// NOLINTEND(misc-misleading-bidirectional)

void expect_no_controls(const std::string& text, const std::string& where) {
  for (const std::string_view control : kControls) {
    EXPECT_EQ(text.find(control), std::string::npos) << where << ": " << dump_compact(text);
  }
}

TEST(Manners, TextsFromUsersAndModelsStayText) {
  const Workspace here;
  const std::string odd = fmt::format("=A1;=B1<b>[x](y){}", fmt::join(kControls, "z"));
  const std::string label = fmt::format("=A1<b>{}{}", kControls[1], kControls[3]);  // fit for a folder
  Json suite = small_suite();
  suite.update({{"name", label}, {"description", odd}, {"report_by_case", true}, {"max_new_tokens", 192}});
  suite["schema"]["properties"][odd]["enum"] = Words{odd, "plain"};
  suite["schema"]["required"].push_back(odd);
  Json& first = suite["cases"][0];
  first.update({{"id", odd}, {"context", odd}});
  first["expected"][odd] = odd;
  first["tags"][odd] = odd;
  here.write_json("suite.json", suite);
  here.write_json("typo.json", Json::object({{"cases", Json::array()}, {odd, 1}}));
  here.write("table.csv", fmt::format("text,\"{0}\"\na,\"{0}\"\nb,other\nc,other\nd,\"{0}\"\n", odd));
  Json golden =
      Json::parse(R"({"dtype": "float32", "reference_cpu": {"device": "cpu", "attention": "eager"}})");
  golden["results"]["cpu-eager"][odd] = Json::array({1});
  golden["results"]["cpu-sdpa"][odd] = Json::array({2});
  here.write_json("golden.json", golden);
  fs::copy(here / "model", here / label);
  here.script({{"tokens", here.tokens_for(odd)}, {"cpu", odd}});
  const std::string older = here.finished_run({"--final", "--label", label});
  const std::string other = here.finished_run({"--final", "--label", "b"});
  here.script({{"tokens", here.tokens_for("x" + odd)}, {"prefer_last", true}, {"cpu", odd}});
  here.finished_run({"--final", "--label", label, "--supersede", odd});

  const auto check = [&](int status, const Words& command) {
    const CommandResult result = here.assay(command);
    EXPECT_THAT(result, exits(status)) << command[0];
    expect_no_controls(result.output + result.error_output, command[0]);
    return result.output;
  };
  std::vector<Words> commands = commands_on("latest");
  commands.insert(commands.end(),
                  {Workspace::fake_run({"--label", label}),
                   {"decide", "--suite", "suite.json", "--model", label, "--route", "route.json", odd},
                   {"list"},
                   {"show", older, "--cases", odd, "--all"},
                   {"diff", older, other, "latest"},
                   {"tables"},
                   {"audit"},
                   {"manifest", label},
                   {"doctor", "--route", "route.json"},
                   {"golden", "diff", "golden.json"}});
  for (const Words& command : commands) {
    check(0, command);
    EXPECT_TRUE(try_parse_json(check(0, command + Words{"--json"}))) << command[0];
  }
  check(0, {"freeze", "suite.json", "--model", label, "--out", label + ".json"});
  check(0, {"bundle", label, "--out", label + "-bundle"});
  check(0, {"report", "latest", "--out", label + ".html"});
  check(0, {"init", "table.csv", "--text", "text", "--out", label + "-made.json"});
  for (const Words& refused : std::vector<Words>{{odd}, {"run", "typo.json"}, {"show", odd}})
    check(2, refused);

  const Json shown = Json::parse(check(0, {"show", "latest", "--cases", odd, "--json"}));
  EXPECT_EQ(shown["rows"][0]["case"], odd);  // an escape in JSON loses nothing

  const std::string markdown = read_file(here / "final/TABLES.md");
  expect_no_controls(markdown, "TABLES.md");
  EXPECT_THAT(markdown,
              testing::AllOf(HasSubstr("&lt;b&gt;"), Not(HasSubstr("<b>")), Not(HasSubstr("[x]("))));
  const std::string csv = read_file(here / "final/tables.csv");
  expect_no_controls(csv, "tables.csv");
  EXPECT_THAT(csv, testing::AllOf(HasSubstr("'=A1;'=B1"), Not(testing::ContainsRegex("[,;\"\n]="))));
}

}  // namespace
}  // namespace assay
