// JSON Schema, in the draft that a schema names. A `$ref` to a URL or a file is never followed.
#pragma once

#include <memory>
#include <string_view>

#include "harness/base/json.h"

struct AssaySchema;

namespace assay {

// Throws an InputError with the word "invalid" and the JSON path if `schema` fails the meta-schema.
// Does the whole work on every call: it is part of each timed request.
void validate_schema(const Json& schema);

// A compiled schema. Cheap to copy, and safe to share between threads.
class SchemaValidator {
 public:
  // Throws InputError if the schema is invalid, or has a `$ref` that does not resolve within it.
  explicit SchemaValidator(const Json& schema);

  // False also if `json_text` is not JSON.
  bool accepts(std::string_view json_text) const;

 private:
  std::shared_ptr<AssaySchema> compiled_;
};

}  // namespace assay
