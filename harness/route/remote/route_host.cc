#include "harness/route/remote/route_host.h"

#include "harness/base/strings.h"
#include "harness/base/url_host.h"
#include "harness/provenance/redact.h"
#include "harness/route/remote/prefix.h"

namespace assay {
namespace {

std::string machine_name(std::string_view host) {
  static const std::string kOwnName = to_lower(current_identity().host);
  const std::string name = to_lower(host);
  return is_loopback(name) || name == kOwnName ? "" : name;
}

}  // namespace

RouteHost host_of(const RouteSpec& spec) {
  using Kind = RouteHost::Kind;
  if (spec.server) {
    const std::string name = machine_name(host_in_url(spec.server->url));
    return {name.empty() ? Kind::kHere : Kind::kServer, name};
  }
  const std::optional<SshCall> ssh = find_ssh(spec.prefix);
  if (!ssh) return {find_srun(spec.prefix) ? Kind::kAllocation : Kind::kHere, ""};
  return {find_srun(ssh->remote) ? Kind::kAllocation : Kind::kSsh, machine_name(ssh->host)};
}

}  // namespace assay
