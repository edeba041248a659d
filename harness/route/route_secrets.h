// What a route withholds from its record, which a server or a runner may echo and no file or message may
// hold.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/route/route_file.h"
#include "harness/route/screen.h"

namespace assay {

class RouteSecrets {
 public:
  // What stands in `public_text`, the suite's, is something that a model may say. Throws InputError if the
  // variable that should hold the API key is not set.
  explicit RouteSecrets(const RouteSpec& spec, const std::function<std::string()>& public_text = {});

  const std::optional<std::string>& api_key() const { return api_key_; }

  // Those that are known to be credentials, and too long to be mistaken for anything else.
  std::vector<std::string> credentials() const;

  // Mask a text before cutting it, or a part of a secret is left.
  std::string mask(std::string text) const { return mask(std::move(text), false); }

  // An answer is graded, so it keeps whatever a model could have written by itself.
  std::string mask_answer(std::string text) const { return mask(std::move(text), true); }

 private:
  struct Spelling {
    std::string text;
    bool is_credential = false;
    bool masks_answers = false;
  };

  void add_with_parts(const Withheld& withheld);
  void add(std::string_view secret, Withheld::Kind kind);
  void add_inherited_credentials();
  std::string mask(std::string text, bool is_answer) const;
  std::string mask_as_written(std::string text, bool is_answer) const;

  std::optional<std::string> api_key_;
  std::vector<Spelling> spellings_;  // longest first
};

}  // namespace assay
