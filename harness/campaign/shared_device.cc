#include "harness/campaign/shared_device.h"

#include <optional>

#include "harness/route/remote/prefix.h"
#include "harness/route/remote/route_host.h"

namespace assay {
namespace {

using Kind = RouteHost::Kind;

// Absent where any device of the host may be busy: `auto`, a server, or the processor, which drives them all.
std::optional<std::string> gpu_of(const Cell& cell) {
  const std::string device = cell.settings.device.value_or("auto");
  if (cell.route_spec->server || !device.starts_with("cuda")) return std::nullopt;
  return device == "cuda" ? "cuda:0" : device;
}

// Slurm gives a GPU to one job at a time. A processor's caches and memory bus it does not.
bool srun_reserves_device(const Cell& cell) {
  const SrunRequest request = srun_request(cell.route_spec->prefix);
  return request.is_exclusive || (request.has_gpu && cell.settings.device != "cpu");
}

}  // namespace

bool may_share_device(const Cell& a, const Cell& b) {
  const RouteSpec& route_a = *a.route_spec;
  const RouteSpec& route_b = *b.route_spec;
  const RouteHost host_a = host_of(route_a);
  const RouteHost host_b = host_of(route_b);
  if (host_a.kind == Kind::kAllocation && host_b.kind == Kind::kAllocation) {
    // Two login nodes may serve one cluster. One cell of a route at a time bounds what is asked of it.
    return a.route == b.route || !srun_reserves_device(a) || !srun_reserves_device(b);
  }
  if (host_a.name != host_b.name) return false;
  // A prefix can renumber the GPUs, as with CUDA_VISIBLE_DEVICES.
  if (route_a.prefix != route_b.prefix || route_a.command != route_b.command) return true;
  return !gpu_of(a) || !gpu_of(b) || gpu_of(a) == gpu_of(b);
}

std::string device_outside_job(const Cell& cell) {
  const RouteSpec& route = *cell.route_spec;
  const RouteHost host = host_of(route);
  if (host.kind == Kind::kSsh || host.kind == Kind::kServer) return "host " + host.name;
  return route.server ? route.server->url : "";  // two jobs on one node would meet at its port
}

}  // namespace assay
