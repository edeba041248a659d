#include "harness/route/http/method_probes.h"

#include <algorithm>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/route/http/first_probe.h"
#include "harness/route/http/schema_probe.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

bool repeat_misses_cache(ServerCaller& caller) {
  constexpr std::size_t kSeveralCacheBlocks = 65;
  const GenerateRequest request{.prompt = {.ids = probe_ids(kSeveralCacheBlocks)}, .max_new_tokens = 1};
  for (int repeat = 0; repeat < 2; ++repeat) {
    const CallResult result = caller.require_alive(caller.call(request));
    if (result.failure || result.reply.cached_tokens > 0) return false;
  }
  return true;
}

}  // namespace

std::vector<std::string> lacking_methods(const Dialect& dialect, const RouteNeeds& needs) {
  std::vector<std::string> possible = method_names();
  std::erase_if(possible, [&](const std::string& method) {
    return spec_of(method).needs_runner ||
           (is_scoring(method) && needs_model(method) && dialect.score == nullptr);
  });
  std::vector<std::string> lacking;
  for (const std::string& method : needs.methods) {
    if (std::ranges::count(possible, method) > 0) continue;
    if (!needs.can_do_without(method)) {
      throw InputError("a {} route cannot do the method \"{}\"; choose {} with --methods", dialect.kind,
                       method, in_words(possible, "or"));
    }
    lacking.push_back(method);
  }
  return lacking;
}

void require_scoring(ServerCaller& caller, const std::string& method) {
  const TokenIds ids = probe_ids(7);
  const CallResult result = probe_until_accepted(caller, [&] {
    return caller.require_alive(caller.call_for_scores(ids, caller.client().next_request_id()));
  });
  require_answered(result, "scoring");
  try {
    if (result.failure) throw BadReply(*result.failure);
    sum_log_probabilities(result.reply, ids.size(), ids.size() - 1);
  } catch (const BadReply& error) {
    throw InputError(
        "this server cannot do the method \"{}\", which needs log-probabilities of prompt tokens "
        "({}); choose baseline with --methods",
        method, caller.client().quote(error.what()));
  }
}

std::optional<std::string> cache_warning(ServerCaller& caller, const ServerIdentity& identity,
                                         bool prefix_cache) {
  if (prefix_cache) {
    return "a server's prefix cache covers a case's context too, so a repeated request may be a whole cache "
           "hit";
  }
  const Json& extra = caller.client().spec().extra_body;
  const CacheSwitch cache_switch = caller.dialect().cache_switch;
  const bool is_off =
      identity.has_no_cache || (!extra.contains("cache_prompt") && !extra.contains("cache_salt") &&
                                (cache_switch == CacheSwitch::kCertain ||
                                 (cache_switch == CacheSwitch::kOnSomeServers &&
                                  identity.kind->can_bypass_cache && repeat_misses_cache(caller))));
  if (is_off) return std::nullopt;
  return "the server's prefix cache could not be turned off for certain, so latencies may include cache hits";
}

}  // namespace assay
