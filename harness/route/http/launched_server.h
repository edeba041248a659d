// A server process that a route owns.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "harness/base/child_process.h"
#include "harness/route/route_file.h"
#include "harness/route/route_secrets.h"

namespace assay {

// The server's process group ends with this object, and with this process even if that is killed.
class LaunchedServer {
 public:
  // Throws InputError if something listens at `url` already.
  LaunchedServer(LaunchSpec spec, std::string url, RouteSecrets secrets);
  LaunchedServer(const LaunchedServer&) = delete;
  LaunchedServer& operator=(const LaunchedServer&) = delete;
  ~LaunchedServer();

  // If the server has ended by itself: how, and its last words. For any thread.
  std::optional<std::string> death();

  std::string last_words() const;

  // Where it runs, which a launch script may have changed.
  std::filesystem::path folder() const;

  // Says how the server was stopped and whether it is gone; nothing on a second call. Works after an
  // interrupt.
  std::optional<std::string> stop();

 private:
  int end_group();
  std::string run_stop_command() const;

  LaunchSpec spec_;
  std::string url_;
  RouteSecrets secrets_;
  std::optional<ChildProcess> process_;
  std::optional<ChildProcess> watchdog_;
  std::mutex death_mutex_;
  bool stopped_ = false;
};

}  // namespace assay
