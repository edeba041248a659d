// Finds out, before a run, whether a server holds answers to schemas, and in what form it takes the suite's.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/route/http/server_caller.h"

namespace assay {

struct SchemaSupport {
  std::optional<std::string> fault;          // why the server cannot do the method `grammar`
  std::map<std::string, Json> strict_forms;  // by a schema's compact text; any other goes as it is
  std::vector<std::string> warnings;
};

// Sends no case's text. Throws EnvironmentError if the server does not answer.
SchemaSupport probe_schemas(ServerCaller& caller, std::span<const ServerSchema> schemas);

// Throws EnvironmentError unless the server said yes or no to a probe for `purpose`.
void require_answered(const CallResult& probe, std::string_view purpose);

}  // namespace assay
