// Which model a server is told to load, and asked for.
#pragma once

#include <optional>
#include <string>

#include "harness/route/http/server_identity.h"
#include "harness/route/route.h"

namespace assay {

// Whether {model} or {revision} stands anywhere in the route.
bool mentions_model(const ServerSpec& spec);

// Fills those two in. A launched vLLM or SGLang also gets what it needs to load the very model that was
// named: a folder's whole path, or the revision.
ServerSpec with_model(ServerSpec spec, const std::optional<ChosenModel>& model);

// Throws InputError if the server lists several models, and the route chooses none.
std::string name_to_ask_for(const ServerIdentity& identity, ServerClient& client);

// Throws InputError if the server lists models, and none can be `model`. llama-server lists only a file's
// name.
void require_listed(ServerClient& client, const ServerIdentity& identity, const ChosenModel& model);

// Throws InputError if the server tokenises the sample otherwise than `model` does.
void require_same_tokenizer(ServerClient& client, const ServerIdentity& identity, const ChosenModel& model);

// If a reply names a model that is not the one asked for, nor a version of it.
std::optional<std::string> other_model_warning(const std::string& asked, const std::string& replied);

}  // namespace assay
