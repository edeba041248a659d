// A model as the shared decoder sees it: sizes, and the names of its weights. Each architecture is one
// function that fills this in from config.json. A name leaves out the final ".weight" or ".bias".
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace assay::libtorch {

struct RopeSpec {
  // Waves that turn fewer than `low` times over the original context are slowed, those that turn more than
  // `high` times are kept, and those between are blended.
  struct Llama3Band {
    double original_context = 0;
    double low = 0;
    double high = 0;
  };

  double theta = 0;
  double slowdown = 1;  // for every wave, unless there is a band
  std::optional<Llama3Band> band;
};

// What the sliding layers have in place of the whole text and the model's rope.
struct SlidingWindow {
  std::int64_t length = 0;  // the positions that a token sees, its own among them
  RopeSpec rope;
};

struct HeadShape {
  std::int64_t queries = 0;
  std::int64_t keys = 0;  // and values; divides `queries`
  std::int64_t width = 0;
};

struct AttentionSpec {
  std::string query, key, value, output;
  std::string query_norm, key_norm;  // both empty, or neither
  bool bias = false;
};

// LFM2's gated, depthwise, causal convolution.
struct ConvolutionSpec {
  std::string input, taps, output;
  bool bias = false;
};

enum class Activation : char { kSilu, kGeluTanh };

struct FeedForwardSpec {
  std::string gate, up, down;
  std::int64_t width = 0;
  bool bias = false;
};

struct LayerSpec {
  std::string mixer_norm;
  std::variant<AttentionSpec, ConvolutionSpec> mixer;
  std::string feed_forward_norm;
  FeedForwardSpec feed_forward;
  std::string mixer_output_norm, feed_forward_output_norm;  // before the residual is added; may be empty
  bool slides = false;
};

struct Architecture {
  std::string name;
  std::int64_t vocabulary_size = 0;
  std::int64_t context_length = 0;
  std::int64_t width = 0;
  HeadShape heads;
  std::int64_t convolution_taps = 0;
  double norm_epsilon = 0;
  bool norms_add_one = false;  // a norm multiplies by 1 + weight, in float32
  double embedding_scale = 1;
  std::optional<double> score_scale;  // in place of 1 / sqrt(head width)
  Activation activation = Activation::kSilu;
  RopeSpec rope;
  std::optional<SlidingWindow> window;  // there if any layer slides

  std::string embedding = "model.embed_tokens";
  std::vector<LayerSpec> layers;
  std::string final_norm;
  std::string head = "lm_head";
  bool tied_head = false;
  std::vector<std::string> unread_prefixes;  // of tensors that text never goes through
};

// Reads `folder`/config.json. An unknown architecture, or a setting that would change the numbers and is not
// implemented, is an InputError.
Architecture read_architecture(const std::filesystem::path& folder);

}  // namespace assay::libtorch
