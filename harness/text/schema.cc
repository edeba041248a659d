#include "harness/text/schema.h"

#include <string>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/text/bridge/bridge.h"
#include "harness/text/schema_draft.h"
#include "harness/text/schema_references.h"

namespace assay {

using bridge::bytes;
using bridge::into;

void validate_schema(const Json& schema) {
  const SchemaDraft draft = draft_of(schema);
  std::string fault_text;
  std::string error;
  if (!assay_schema_check(bytes(dump_compact(schema)), static_cast<std::uint32_t>(draft), into(fault_text),
                          into(error))) {
    throw InputError("the schema is invalid at #: {}", error);
  }
  if (fault_text.empty()) return;

  const Json fault = parse_json(fault_text, "the schema's fault");
  const std::string path = fault.at("path");
  std::string message = abbreviate(fault.at("message").get<std::string>(), 200);
  // The library's message for this common slip describes the meta-schema and not the cure.
  if (path.ends_with("/type") && message.find("'anyOf'") != std::string::npos) {
    message = fmt::format(
        "{} is not one of object, array, string, integer, number, boolean and null, or a list of them",
        abbreviate(dump_spaced(schema.at(Json::json_pointer(path))), 80));
  }
  const bool is_old_tuple = draft == SchemaDraft::k2020 && path.ends_with("/items") &&
                            schema.at(Json::json_pointer(path)).is_array();
  throw InputError(
      "the schema is invalid at #{}: {}. Correct it to follow JSON Schema draft {}{}", path, message,
      draft_name(draft),
      is_old_tuple ? R"(, where a tuple has "prefixItems", or name an older draft in "$schema")" : "");
}

SchemaValidator::SchemaValidator(const Json& schema) {
  // The library would look for the meta-schema of a draft that it does not know.
  const std::string text = dump_compact(without_draft(schema));
  // Before the library sees them: a long chain would overflow its stack.
  if (text.find("\"$ref\"") != std::string::npos || text.find("\"$dynamicRef\"") != std::string::npos) {
    validate_schema(schema);
    check_references(schema, Cycles::kAllowed);
  }

  std::string error;
  AssaySchema* const compiled =
      assay_schema_new(bytes(text), static_cast<std::uint32_t>(draft_of(schema)), into(error));
  if (compiled == nullptr) {
    validate_schema(schema);
    throw InputError(
        "the schema is unsupported: {}. Each \"$ref\" must point into the schema itself, as in "
        "\"#/$defs/name\", and each pattern must be a regular expression",
        abbreviate(replace_all(error, "Invalid", "Bad"), 300));
  }
  compiled_.reset(compiled, assay_schema_free);
}

bool SchemaValidator::accepts(std::string_view json_text) const {
  bool accepted = false;
  std::string error;
  if (!assay_schema_accepts(compiled_.get(), bytes(json_text), &accepted, into(error))) {
    throw InputError("an answer cannot be checked against the schema: {}", error);
  }
  return accepted;
}

}  // namespace assay
