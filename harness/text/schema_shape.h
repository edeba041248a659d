// What a schema says of the members that an answer may leave out.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/base/json.h"

namespace assay {

// Takes any JSON for a schema, and passes over what it cannot follow. Of a choice by `anyOf` or `oneOf`, the
// branch counts that the value suits best. The schema must outlive it. Cheap to copy, and safe to share.
class SchemaShape {
 public:
  explicit SchemaShape(const Json& schema);

  // Whether any object, at any depth, has a property that it does not require.
  bool has_optional() const;

  // The properties of the answer itself, in the schema's order.
  std::vector<std::string> property_names() const;

  // Whether the schema foresees a value at this path. "*" stands for any index or key.
  bool reaches(std::span<const std::string> steps) const;

  // Gives each omitted optional property, at any depth, its default; or else null, or nothing in a list or a
  // map.
  void fill_omitted(Json& value) const;

  // Omits each optional property that is null and may not be, which is how tables spell an omission.
  void omit_stray_nulls(Json& value) const;

 private:
  class Walker;
  std::shared_ptr<const Walker> walker_;
};

}  // namespace assay
