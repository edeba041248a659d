#include "harness/text/schema_references.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/text/schema_draft.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

const std::string* text_at(const Json& part, const char* key) {
  return json_member(part, key).get_ptr<const std::string*>();
}

// The address that `reference` names when it stands under `base`, without its fragment (RFC 3986).
std::string resolve_address(std::string_view base, std::string_view reference) {
  reference = reference.substr(0, reference.find('#'));
  if (reference.empty()) return std::string(base);
  if (reference.find(':') < reference.find('/')) return std::string(reference);
  if (reference.starts_with("//")) return fmt::format("{}:{}", base.substr(0, base.find(':')), reference);
  const std::size_t host = base.find("://");
  const std::size_t path =
      host == std::string_view::npos ? 0 : std::min(base.find('/', host + 3), base.size());
  std::filesystem::path whole = path == base.size() ? "/" : base.substr(path);
  whole.replace_filename(reference);
  return fmt::format("{}{}", base.substr(0, path), whole.lexically_normal().string());
}

std::optional<SchemaNode> locate(const SchemaNode& node, const Json* wanted) {
  if (node.json == wanted) return node;
  if (!node.json->is_structured()) return std::nullopt;
  for (const auto& entry : node.json->items()) {
    if (auto found = locate(node.child(entry.key(), entry.value()), wanted)) return found;
  }
  return std::nullopt;
}

class ReferenceChecker {
 public:
  ReferenceChecker(const Json& root, Cycles cycles) : root_(&root), cycles_(cycles) {
    const std::string* nameless = &by_address_.emplace("json-schema:///", &root).first->first;
    index(root, nameless);
    waiting_.push_back(enter(root, nameless));
  }

  ReferenceTargets check() && {
    while (!waiting_.empty()) {
      const Part part = waiting_.back();
      waiting_.pop_back();
      chain_from(part, 1);
    }
    return std::move(targets_);
  }

 private:
  struct Part {
    const Json* json;
    const std::string* base;  // the address of the nearest part around it that has an "$id"
  };

  static constexpr std::size_t kOpen = 0;

  void index(const Json& json, const std::string* base) {
    if (const std::string* id = text_at(json, "$id")) {
      base = &by_address_.emplace(resolve_address(*base, *id), &json).first->first;
      own_address_[&json] = base;
    }
    for (const char* key : {"$anchor", "$dynamicAnchor"}) {
      if (const std::string* name = text_at(json, key)) anchors_.emplace(std::pair(base, *name), &json);
    }
    for_each_subschema(json, [&](const Json& inner, const Nesting& /*nesting*/) { index(inner, base); });
  }

  Part enter(const Json& json, const std::string* outer_base) const {
    const auto own = own_address_.find(&json);
    return {&json, own == own_address_.end() ? outer_base : own->second};
  }

  // An object's own search is linear, and "$defs" may be long.
  const Json* member_of(const Json& parent, const std::string& key) {
    if (!parent.is_structured()) return nullptr;
    const auto [members, is_new] = members_.try_emplace(&parent);
    if (is_new) {
      for (const auto& entry : parent.items()) members->second.emplace(entry.key(), &entry.value());
    }
    const auto found = members->second.find(key);
    return found == members->second.end() ? nullptr : found->second;
  }

  std::optional<Part> follow_fragment(Part part, const std::string& fragment) {
    if (fragment.empty()) return part;
    if (!fragment.starts_with('/')) {
      const auto anchor = anchors_.find({part.base, fragment});
      return anchor == anchors_.end() ? std::nullopt : std::optional(Part{anchor->second, part.base});
    }
    for (const std::string_view step : split(std::string_view(fragment).substr(1), '/')) {
      const Json* next = member_of(*part.json, from_pointer_step(step));
      if (next == nullptr) return std::nullopt;
      part = enter(*next, part.base);
    }
    return part;
  }

  // Nothing for a meta-schema, of which the validator has its own copy.
  std::optional<Part> follow(const Part& from, const char* keyword, const std::string& target) {
    const std::string address = resolve_address(*from.base, target);
    const auto document = by_address_.find(address);
    if (document == by_address_.end()) {
      if (address.starts_with("https://json-schema.org/") || address.starts_with("http://json-schema.org/")) {
        return std::nullopt;
      }
      refuse(from.json->at(keyword),
             fmt::format(R"({} is outside it, and no URL or file is ever read; copy that part into "$defs")",
                         abbreviate(target, 200)));
    }
    const std::size_t mark = target.find('#');
    const std::optional<Part> found =
        follow_fragment(enter(*document->second, &document->first),
                        mark == std::string::npos ? "" : percent_decoded(target.substr(mark + 1)));
    if (!found) refuse(from.json->at(keyword), "it has nothing at " + abbreviate(target, 200));
    return found;
  }

  // The length of the longest chain of parts that starts here and is applied to one value.
  std::size_t chain_from(const Part& part, std::size_t place) {
    const auto [entry, is_new] = chain_lengths_.try_emplace(part.json, kOpen);
    std::size_t& length = entry->second;
    if (!is_new && length == kOpen && cycles_ == Cycles::kRefused) {
      refuse(*part.json,
             R"(a "$ref" leads from here back to itself, so no answer could be checked; remove it)");
    }
    if (place + std::max<std::size_t>(length, 1) - 1 > kMaxSchemaChain) {
      refuse(*part.json,
             fmt::format(R"(it is in a chain of over {} parts that lead to one another, as by "$ref")",
                         kMaxSchemaChain));
    }
    if (!is_new) return length;

    std::size_t longest = 0;
    for_each_subschema(*part.json, [&](const Json& json, const Nesting& nesting) {
      const Applies applies = nesting.applicator->applies;
      const Part inner = enter(json, part.base);
      if (applies == Applies::kToSameValue) longest = std::max(longest, chain_from(inner, place + 1));
      if (applies == Applies::kToInnerValue) waiting_.push_back(inner);
    });
    for (const char* keyword : {"$ref", "$dynamicRef"}) {
      const std::string* target = text_at(*part.json, keyword);
      if (target == nullptr) continue;
      if (const std::optional<Part> next = follow(part, keyword, *target)) {
        if (std::string_view(keyword) == "$ref") targets_[part.json] = next->json;
        longest = std::max(longest, chain_from(*next, place + 1));
      }
    }
    return length = longest + 1;
  }

  [[noreturn]] void refuse(const Json& place, std::string_view reason) const {
    throw InputError("the schema is unsupported at {}: {}",
                     abbreviate(locate({root_, "#"}, &place)->path, 300), reason);
  }

  const Json* root_;
  Cycles cycles_;
  std::map<std::string, const Json*> by_address_;
  std::unordered_map<const Json*, const std::string*> own_address_;
  std::map<std::pair<const std::string*, std::string>, const Json*> anchors_;  // by address and name
  std::unordered_map<const Json*, std::unordered_map<std::string, const Json*>> members_;
  std::unordered_map<const Json*, std::size_t> chain_lengths_;
  ReferenceTargets targets_;
  std::vector<Part> waiting_;  // those for inner values, which start chains of their own
};

}  // namespace

void check_references(const Json& schema, Cycles cycles) {
  ReferenceChecker(*InNewestDraft(schema), cycles).check();
}

ReferenceTargets reference_targets(const Json& schema) {
  return ReferenceChecker(schema, Cycles::kRefused).check();
}

}  // namespace assay
