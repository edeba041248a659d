#include "harness/route/http/launched_server.h"

#include <curl/curl.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <memory>
#include <span>
#include <sstream>
#include <system_error>
#include <thread>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/http/http_client.h"

namespace assay {
namespace {

constexpr Seconds kStopCommandTimeout(60);
constexpr double kVanishingMs = 5000;

// Both outputs go to the one that ChildProcess drains.
Command with_one_output(Command command) {
  command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", R"(exec "$@" >&2 </dev/null)", "launch"});
  return command;
}

// Its input ends without a line only if this process died before it could stop the group.
Command watchdog_for(int group) {
  return {.argv = {"/bin/sh", "-c",
                   R"(read -r _ || { kill -s TERM -- "-$1" && sleep 5 && kill -s KILL -- "-$1"; })",
                   "watchdog", std::to_string(group)}};
}

// HttpClient would not do: it gives up once the user has interrupted.
bool accepts_connections(const std::string& url) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy(curl_easy_init(), curl_easy_cleanup);
  curl_easy_setopt(easy.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(easy.get(), CURLOPT_CONNECT_ONLY, 1L);
  curl_easy_setopt(easy.get(), CURLOPT_NOPROXY, "*");
  curl_easy_setopt(easy.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy.get(), CURLOPT_TIMEOUT, 2L);
  const CURLcode code = curl_easy_perform(easy.get());
  return code == CURLE_OK || code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CONNECT_ERROR;
}

// In a container without an init process, ended orphans stay in their group for ever; /proc tells them apart.
bool group_is_running(int group) {
  if (::kill(-group, 0) != 0) return false;
  std::error_code error;
  if (!fs::exists("/proc/self/stat", error)) return true;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", error)) {
    std::ifstream file(entry.path() / "stat");
    std::string line;
    std::getline(file, line);
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    int parent = 0;
    int its_group = 0;
    if (fields >> state >> parent >> its_group && its_group == group && state != 'Z') return true;
  }
  return false;
}

template <typename Condition>
bool ceases(const Condition& holds) {
  for (const Stopwatch waited; holds(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (waited.elapsed_ms() > kVanishingMs) return false;
  }
  return true;
}

}  // namespace

LaunchedServer::LaunchedServer(LaunchSpec spec, std::string url, RouteSecrets secrets)
    : spec_(std::move(spec)), url_(std::move(url)), secrets_(std::move(secrets)) {
  if (accepts_connections(url_)) {
    throw InputError(
        "something already answers at {}, and it would be measured in place of the server that the route "
        "launches; stop it, or choose another port",
        url_origin(url_));
  }
  process_.emplace(with_one_output(spec_.command));
  watchdog_.emplace(watchdog_for(process_->id()));
}

LaunchedServer::~LaunchedServer() { stop(); }

int LaunchedServer::end_group() {
  const int status = process_->stop(Seconds(0));
  if (watchdog_) watchdog_->write("\n", Seconds(1));
  watchdog_.reset();
  return status;
}

std::string LaunchedServer::last_words() const {
  const std::string output = secrets_.mask(process_->error_output());
  if (trim(output).empty()) return "it said nothing";
  std::vector<std::string> lines;
  for (const std::string_view line : split(trim(output), '\n')) lines.push_back(abbreviate(trim(line), 250));
  return fmt::format("it last said: {}",
                     fmt::join(std::span(lines).last(std::min<std::size_t>(lines.size(), 6)), " | "));
}

fs::path LaunchedServer::folder() const {
  std::error_code error;
  const fs::path current = fs::read_symlink(fmt::format("/proc/{}/cwd", process_->id()), error);
  return error ? spec_.command.folder : current;
}

std::optional<std::string> LaunchedServer::death() {
  const std::scoped_lock lock(death_mutex_);
  if (!process_->has_ended()) return std::nullopt;
  const int status = end_group();
  return fmt::format("the launched server ended with {}; {}", describe_exit(status), last_words());
}

std::string LaunchedServer::run_stop_command() const {
  try {
    ChildProcess command(with_one_output({spec_.stop, spec_.command.environment, spec_.command.folder}));
    return "launch.stop ended with " + describe_exit(command.stop(kStopCommandTimeout));
  } catch (const EnvironmentError& error) {
    return fmt::format("launch.stop failed: {}", error.what());
  }
}

std::optional<std::string> LaunchedServer::stop() {
  if (std::exchange(stopped_, true)) return std::nullopt;
  std::vector<std::string> steps;
  if (!spec_.stop.empty()) steps.push_back(run_stop_command());
  const std::string_view how = process_->has_ended() ? "had ended" : "was stopped and ended";
  steps.push_back(fmt::format("the server {} with {}", how, describe_exit(end_group())));
  const bool gone = ceases([&] { return group_is_running(process_->id()); });
  steps.emplace_back(gone ? "its process group is gone" : "its process group is STILL RUNNING");
  const bool closed = ceases([&] { return accepts_connections(url_); });
  steps.emplace_back(closed ? "its port is closed" : "its port is STILL OPEN");
  return fmt::to_string(fmt::join(steps, "; "));
}

}  // namespace assay
