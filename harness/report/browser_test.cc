// A report in headless Chromium, which is driven through its DevTools protocol on a pair of pipes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <stdexcept>

#include "harness/base/child_process.h"
#include "harness/report/html.h"
#include "harness/report/sample_runs_test.h"
#include "tests/support/folders.h"
#include "tests/support/run_command.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Seconds kPatience{120};

// Chromium reads descriptor 3, writes 4 and ends each message with a zero byte; ChildProcess speaks in lines.
// No name resolves, so that even a faulty page reaches nothing.
constexpr const char* kLaunch = R"sh(
exec 5<&0 6>&1
exec chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run \
  --disable-background-networking --disable-component-update --disable-sync --disable-breakpad \
  --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$HOME/profile" \
  --remote-debugging-pipe about:blank \
  3< <(while IFS= read -r line <&5; do printf '%s\0' "$line"; done) \
  4> >(while IFS= read -r -d '' line; do printf '%s\n' "$line" >&6; done) >&2
)sh";

class Browser {
 public:
  explicit Browser(const fs::path& home) : process_({{"bash", "-c", kLaunch}, {{"HOME", home.string()}}}) {
    const Json tab = call("Target.createTarget", {{"url", "about:blank"}});
    session_ = call("Target.attachToTarget", {{"targetId", tab.at("targetId")}, {"flatten", true}})
                   .at("sessionId")
                   .get<std::string>();
    for (const char* domain : {"Log", "Runtime", "Network", "Page"}) call(fmt::format("{}.enable", domain));
  }
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser() { process_.stop(Seconds(10)); }

  Json call(const std::string& method, const Json& parameters = Json::object()) {
    Json request = {{"id", ++last_id_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) request["sessionId"] = session_;
    process_.write(dump_compact(request) + '\n', kPatience);
    while (true) {
      const Json message = receive();
      if (message.value("id", 0) != last_id_) continue;
      if (message.contains("error")) throw std::runtime_error(message.dump());
      return message.at("result");
    }
  }

  void open(const fs::path& file) {
    call("Page.navigate", {{"url", "file://" + file.string()}});
    while (evaluate("location.protocol + document.readyState") != "file:complete") continue;
  }

  Json evaluate(const std::string& code) {
    const Json reply =
        call("Runtime.evaluate", {{"expression", code}, {"returnByValue", true}, {"awaitPromise", true}});
    if (reply.contains("exceptionDetails")) throw std::runtime_error(reply.dump());
    return reply.at("result").value("value", Json());
  }

  std::vector<std::string> console;
  std::vector<std::string> requests;

 private:
  Json receive() {
    std::string line;
    if (process_.read_line(line, kPatience) != ChildProcess::Wait::kReady) {
      throw std::runtime_error("Chromium does not answer: " + process_.error_output());
    }
    Json message = Json::parse(line);
    const std::string event = message.value("method", "");
    if (event == "Log.entryAdded" || event == "Runtime.exceptionThrown" ||
        event == "Runtime.consoleAPICalled") {
      console.push_back(line);
    } else if (event == "Network.requestWillBeSent") {
      requests.push_back(message["params"]["request"]["url"].get<std::string>());
    }
    return message;
  }

  ChildProcess process_;
  std::string session_;
  int last_id_ = 0;
};

TEST(ReportInChromium, ShowsMarkupAsTextSortsAndAsksForNothing) {
  if (run_command({{"sh", "-c", "command -v chromium"}}, kPatience).status != 0) {
    GTEST_SKIP() << "chromium is not installed";
  }
  const std::string markup =
      R"(</pre></text>"'><script>document.title = "ran"</script><img src=x>{{ title }})";
  std::vector<std::string> wrong = answers(2, 8);
  wrong.back() = markup;
  // Means of 13.5 and 6.75 ms, which would sort the other way as text.
  AuditedRun audited = two_methods(answers(8, 8), wrong, 2);
  audited.run.suite.cases.back().context = markup;
  audited.run.suite.cases.back().id = "<script>";
  audited.run.rows[7].case_id = audited.run.rows[15].case_id = "<script>";
  audited.run.record.model.name = markup;
  const TempFolder folder;
  const fs::path file = folder.write("report.html", to_html(page_of(audited)));

  Browser browser(folder.path());
  browser.open(file);
  const auto last = [&](std::string_view selector) {
    return browser.evaluate(fmt::format("[...document.querySelectorAll('{}')].at(-1).textContent", selector));
  };
  EXPECT_EQ(last("blockquote"), markup);
  EXPECT_EQ(last("pre"), markup);
  EXPECT_EQ(last("text.row"), "<script>");
  EXPECT_EQ(browser.evaluate("document.title"), "tickets");
  EXPECT_EQ(browser.evaluate("document.querySelectorAll('script, img').length"), 1);

  const std::string sort_by_mean = R"(document.querySelectorAll('#results th button')[1].click();
      [...document.querySelector('#results tbody').rows].map(row => row.cells[0].textContent).join())";
  EXPECT_EQ(browser.evaluate(sort_by_mean), "grammar,baseline");
  EXPECT_EQ(browser.evaluate(sort_by_mean), "baseline,grammar");

  const auto paper_in = [&](const char* scheme) {
    const Json feature = {{"name", "prefers-color-scheme"}, {"value", scheme}};
    browser.call("Emulation.setEmulatedMedia", {{"features", Json::array({feature})}});
    return browser.evaluate("getComputedStyle(document.body).backgroundColor");
  };
  EXPECT_NE(paper_in("light"), paper_in("dark"));
  browser.call("Emulation.setDeviceMetricsOverride",
               {{"width", 360}, {"height", 740}, {"deviceScaleFactor", 1}, {"mobile", true}});
  EXPECT_EQ(browser.evaluate("document.documentElement.scrollWidth"), 360);
  EXPECT_EQ(browser.evaluate("[...document.querySelectorAll('#results .scroll')].map(box => box.scrollWidth "
                             "- box.clientWidth).join()"),
            "0");

  EXPECT_THAT(browser.console, IsEmpty());
  EXPECT_THAT(browser.requests, ElementsAre("file://" + file.string()));

  // The policy refuses even the page's own neighbour, and the console above would have shown it.
  browser.evaluate("fetch('neighbour.txt').catch(() => null)");
  browser.evaluate("null");
  EXPECT_THAT(browser.console, testing::Contains(HasSubstr("Content Security Policy")));
}

}  // namespace
}  // namespace assay
