#include "harness/route/remote/far_names.h"

namespace assay {

std::string without_far_names(std::string_view message) {
  return std::string(message.substr(0, message.find(kFarNamesFollow)));
}

}  // namespace assay
