// Where a route's requests are answered, from the route file alone: nothing is started or looked up.
#pragma once

#include <string>

#include "harness/route/route_file.h"

namespace assay {

struct RouteHost {
  enum class Kind : char {
    kHere,        // also a server on loopback, and a prefix that is neither ssh nor srun
    kSsh,         // `name` is the destination
    kAllocation,  // srun, here or behind ssh; `name` is the machine that calls it
    kServer,      // `name` is the URL's host
  };
  Kind kind = Kind::kHere;
  // In lower case, and empty for this machine. It has no port: two ports may well lead to one device.
  std::string name;

  bool operator==(const RouteHost&) const = default;
};

RouteHost host_of(const RouteSpec& spec);

}  // namespace assay
