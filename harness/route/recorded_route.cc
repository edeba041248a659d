#include "harness/route/recorded_route.h"

#include <algorithm>
#include <iterator>

#include "harness/provenance/redact.h"
#include "harness/route/remote/prefix.h"
#include "harness/route/remote/route_host.h"

namespace assay {
namespace {

bool has(const Json& object, const char* key) { return !json_member(object, key).is_null(); }

void screen_server(const ServerSpec& server, Screen& screen, Json& definition) {
  definition["url"] = screen.url(definition.value("url", server.url));
  if (has(definition, "headers")) definition["headers"] = screen.headers(definition["headers"]);
  if (has(definition, "extra_body")) definition["extra_body"] = screen.members(server.extra_body);
  if (!server.launch) return;
  Json& launch = definition["launch"];
  launch["argv"] = screen.command(server.launch->command.argv);
  if (has(launch, "env")) launch["env"] = screen.members(launch["env"]);
  if (has(launch, "stop")) launch["stop"] = screen.command(server.launch->stop);
}

void screen_runner(const RouteSpec& spec, Screen& screen, Json& definition) {
  const bool is_here = host_of(spec).kind == RouteHost::Kind::kHere;
  if (!spec.prefix.empty())
    definition["prefix"] = screen.command(is_here ? spec.prefix : hide_names(spec.prefix));
  if (!spec.command.empty()) definition["command"] = screen.command(spec.command);
  const std::optional<SshCall> ssh = find_ssh(spec.prefix);
  if (!ssh) return;
  const Redactor redactor({}, {.host = ssh->host, .user = ssh->user});
  for (const char* key : {"prefix", "command", "model_path", "description"}) {
    if (definition.contains(key)) definition[key] = redactor.json(definition[key]);
  }
}

// ssh's own words are in no record. Its host and options explain a failure, so only credentials are masked.
void add_credentials_before_ssh(const RouteSpec& spec, std::vector<Withheld>& withheld) {
  const std::optional<SshCall> ssh = find_ssh(spec.prefix);
  if (!ssh) return;
  Screen screen({});
  screen.command({ssh->client.begin(), std::ranges::find(ssh->client, "ssh")});
  std::ranges::copy_if(screen.withheld(), std::back_inserter(withheld),
                       [](const Withheld& item) { return item.kind == Withheld::Kind::kCredential; });
}

}  // namespace

RecordedRoute record_route(const RouteSpec& spec) {
  if (spec.definition.is_null()) return {};
  Json definition = spec.definition;
  Screen screen(spec.server && spec.server->launch ? spec.server->launch->command.folder : "");
  if (spec.server) {
    screen_server(*spec.server, screen, definition);
  } else {
    screen_runner(spec, screen, definition);
  }
  RecordedRoute recorded{.definition = std::move(definition), .withheld = screen.withheld()};
  add_credentials_before_ssh(spec, recorded.withheld);
  return recorded;
}

}  // namespace assay
