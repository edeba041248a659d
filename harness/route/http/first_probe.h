// The first request to a server, which finds a body that it accepts and turns its reasoning off.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/route/http/server_caller.h"
#include "harness/route/http/server_identity.h"

namespace assay {

// Sends the probe, and again after each refusal that another quirk of the caller may mend.
CallResult probe_until_accepted(ServerCaller& caller, const std::function<CallResult()>& probe);

// The plainest request of a run.
ServerCaller::Probe plain_probe(const Dialect& dialect, int max_new_tokens);

struct FirstProbe {
  ServerReply reply;
  std::vector<std::string> warnings;
};

// Leaves the caller with the quirks that the server needs. Throws InputError, in the server's own words, if
// it refuses what every request would hold.
FirstProbe settle_quirks(ServerCaller& caller, const ServerIdentity& identity, int max_new_tokens);

// For the record; empty if there are none.
std::string describe_quirks(const Quirks& quirks);

}  // namespace assay
