#include "harness/route/http/server_keys.h"

#include <algorithm>
#include <cctype>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/provenance/secrets.h"
#include "harness/route/quiet_reader.h"

namespace assay {
namespace {

using TextMap = std::map<std::string, std::string>;

bool is_name(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || punctuation.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

fs::path resolve(const fs::path& folder, const std::string& path) {
  const fs::path resolved = fs::absolute(folder / path).lexically_normal();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

// No message here shows a value, which may be a credential.
void read_url(ObjectReader& reader, const Dialect& dialect, ServerSpec& spec) {
  const std::string written(trim(reader.required_string("url")));
  std::string& url = spec.url = written.substr(0, written.find('?'));
  spec.query = written.substr(url.size());
  const std::size_t scheme = url.starts_with("https://") ? 8 : url.starts_with("http://") ? 7 : 0;
  if (scheme == 0 || url.size() == scheme || url[scheme] == '/' ||
      written.find_first_of("# \t\r\n") != std::string::npos) {
    throw InputError(R"({}: "url" must be an address such as "http://127.0.0.1:8080")", reader.where());
  }
  const auto cut_off = [&](std::string_view end) {
    if (url.ends_with(end) && url.size() > scheme + end.size()) url.resize(url.size() - end.size());
  };
  while (url.ends_with('/')) url.pop_back();
  if (!dialect.is_under_v1) {
    cut_off("/v1");
  } else if (url.find('/', scheme) == kNowhere) {
    url += "/v1";
  } else {
    // Azure's portal shows the whole address.
    cut_off("/chat/completions");
    cut_off("/completions");
  }
}

std::optional<Price> read_price(ObjectReader& route) {
  const Json* object = route.object("price");
  if (object == nullptr) return std::nullopt;
  ObjectReader reader(*object, route.where() + ": price");
  const auto read = [&](std::string_view key) {
    reader.require(key);
    const double price = reader.number(key).value_or(0);
    if (price < 0 || price > 1e12) reader.fail(key, "the price of a million tokens, from 0");
    return price;
  };
  const Price price{read("input"), read("output")};
  reader.reject_unknown_keys();
  return price;
}

std::optional<std::string> read_key_variable(ObjectReader& reader) {
  std::optional<std::string> name = reader.string("api_key_env");
  if (name && (!is_name(*name, "_") || secret_length_at(*name, 0) > 0)) {
    throw InputError(R"({}: "api_key_env" must be the name of an environment variable, not the key itself)",
                     reader.where());
  }
  return name;
}

// Headers or variables.
TextMap read_text_map(ObjectReader& reader, const std::string& key) {
  TextMap map;
  const Json* object = read_object_quietly(reader, key);
  if (object == nullptr) return map;
  for (const auto& [name, value] : object->get_ref<const Json::object_t&>()) {
    if (!is_name(name, "_-.")) {
      throw InputError(R"({}: a name in "{}" holds more than letters, digits, "_", "-" and ".")",
                       reader.where(), key);
    }
    if (!value.is_string() && !value.is_number()) {
      throw InputError(R"({}: "{}" in "{}" must be a string)", reader.where(), name, key);
    }
    map[name] = plain_text(value);
  }
  return map;
}

void check_headers(const ServerSpec& spec, const std::string& where) {
  if (spec.api_key_header && (!spec.api_key_env || !is_name(*spec.api_key_header, "_-."))) {
    throw InputError(R"({}: "api_key_header" names the header for the key of "api_key_env", as in "api-key")",
                     where);
  }
  for (const auto& [name, value] : spec.headers) {
    const std::string lower = to_lower(name);
    if (lower == "x-request-id" || lower == "content-length" ||
        (spec.api_key_env && lower == to_lower(spec.api_key_header.value_or("authorization")))) {
      throw InputError(R"({}: assay sets the header {} itself; take it out of "headers")", where, name);
    }
    if (value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      throw InputError("{}: the header {} holds a line break or a NUL byte", where, name);
    }
  }
}

Json read_extra_body(ObjectReader& reader) {
  const Json* body = read_object_quietly(reader, "extra_body");
  if (body == nullptr) return Json::object();
  for (const char* key : {"prompt", "messages", "stream"}) {
    if (body->contains(key)) {
      throw InputError(R"({}: "extra_body" cannot set "{}": the record would not say what was sent)",
                       reader.where(), key);
    }
  }
  return *body;
}

LaunchSpec read_launch(const Json& json, const std::string& where, const fs::path& folder, Json& recorded) {
  ObjectReader reader(json, where);
  reader.require("argv");
  LaunchSpec launch{.command = Command{.argv = read_words_quietly(reader, "argv"),
                                       .environment = read_text_map(reader, "env"),
                                       .folder = resolve(folder, reader.string("folder").value_or("."))},
                    .stop = read_words_quietly(reader, "stop")};
  if (launch.command.argv.empty()) reader.fail("argv", "a list of a program and its arguments");
  reader.reject_unknown_keys();
  recorded["folder"] = launch.command.folder.string();
  return launch;
}

}  // namespace

ServerSpec read_server_keys(ObjectReader& reader, const Dialect& dialect, const fs::path& folder,
                            Json& definition) {
  ServerSpec spec{.model = reader.string("model"),
                  .api_key_env = read_key_variable(reader),
                  .api_key_header = reader.string("api_key_header"),
                  .stream = reader.boolean("stream").value_or(false),
                  .allows_reasoning = reader.boolean("reasoning").value_or(false),
                  .price = read_price(reader),
                  .headers = read_text_map(reader, "headers"),
                  .extra_body = read_extra_body(reader)};
  read_url(reader, dialect, spec);
  if (spec.model && trim(*spec.model).empty()) reader.fail("model", "the name that the server knows it by");
  check_headers(spec, reader.where());
  if (const std::optional<std::string> weights = reader.string("weights")) {
    if (weights->empty()) reader.fail("weights", "a file, a folder or a manifest");
    spec.weights = resolve(folder, *weights);
    definition["weights"] = spec.weights->string();
  }
  if (const Json* launch = read_object_quietly(reader, "launch")) {
    spec.launch = read_launch(*launch, reader.where() + ": launch", folder, definition["launch"]);
  }
  return spec;
}

}  // namespace assay
