// How each of suite/method.h's methods gets its answer.
#pragma once

#include <memory>
#include <vector>

#include "harness/record/row.h"
#include "harness/route/route.h"
#include "harness/suite/suite.h"
#include "harness/text/model_text.h"

namespace assay {

// The way to the model. There is no `text` in a run whose methods need none, and a chat route may have none.
struct ModelAccess {
  const ModelText* text = nullptr;
  Route* route = nullptr;
  bool on_server = false;
};

struct Question {
  const Suite* suite = nullptr;
  const Case* item = nullptr;
  std::vector<Media> media;
  ModelAccess model;
};

class Method {
 public:
  explicit Method(MethodSpec spec) : spec_(spec) {}
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  // Once, before the first request and outside all timing: what a service would do as it starts, such as
  // learning. Nothing of a case may be kept. Returns warnings.
  virtual std::vector<std::string> prepare(const Suite& /*suite*/) { return {}; }

  // Puts the text and the evidence into `row`, and adds its own time to prepare_ms. For any thread.
  virtual Outcome answer(Question question, Row& row) const = 0;

  const MethodSpec& spec() const { return spec_; }

 private:
  MethodSpec spec_;
};

using Methods = std::vector<std::unique_ptr<Method>>;

// Those that the suite lists, not yet prepared.
Methods methods_of(const Suite& suite);

}  // namespace assay
