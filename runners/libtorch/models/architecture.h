// A model as the shared decoder sees it: sizes, and the names of its weights. Each architecture is one
// function that fills this in from config.json. A name leaves out the final ".weight" or ".bias".
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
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
  double turning_share = 1;           // of the waves, from the fastest; the others stand still
  std::optional<std::int64_t> width;  // the start of each head that the waves cover, if not all of it
  std::vector<float> wave_slowdowns;  // empty, or one for each wave
  double amplitude = 1;
};

struct HeadShape {
  std::int64_t queries = 0;
  std::int64_t keys = 0;  // and values; divides `queries`
  std::int64_t width = 0;

  bool operator==(const HeadShape&) const = default;
};

// What the sliding layers have in place of the whole text and the model's rope and heads.
struct SlidingWindow {
  std::int64_t length = 0;  // the positions that a token sees, its own among them
  RopeSpec rope;
  HeadShape heads;
};

struct AttentionSpec {
  std::string query, key;
  std::string value;  // if empty, the values are the keys as they are before their norm and rotation
  std::string output;
  std::string query_norm, key_norm;  // both empty, or neither
  bool bias = false;                 // of the query, the key and the value
  bool output_bias = false;
  bool is_fused = false;  // `query` holds the query, the key and the value, and the other two names are empty
  bool rotates = true;
  bool norms_values = false;  // each head, with no weight
  // An earlier layer of the same type whose keys and values it reads. Then it has no key, value or key_norm.
  std::optional<std::size_t> keys_from;
};

// LFM2's gated, depthwise, causal convolution.
struct ConvolutionSpec {
  std::string input, taps, output;
  bool bias = false;
};

enum class Activation : char { kSilu, kGeluTanh };

// How a norm multiplies by its weight.
enum class NormWeight : char { kModelType, kFloat32, kFloat32PlusOne };

struct FeedForwardSpec {
  std::string gate;
  std::string up;  // if empty, it is the second half of `gate`
  std::string down;
  std::int64_t width = 0;
  bool bias = false;
};

struct LayerSpec {
  std::string mixer_norm;
  std::variant<AttentionSpec, ConvolutionSpec> mixer;
  std::string feed_forward_norm;
  FeedForwardSpec feed_forward;
  std::string mixer_output_norm, feed_forward_output_norm;  // before the residual is added; may be empty
  std::string output_scale;  // the whole name of one number that multiplies the result; may be empty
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
  NormWeight norm_weight = NormWeight::kModelType;
  bool overflows_float16 = false;  // its published weights do, whatever a short probe shows
  double embedding_scale = 1;
  std::optional<double> score_scale;  // in place of 1 / sqrt(head width)
  double residual_scale = 1;          // of what a mixer or a feed-forward block adds to the states
  double logit_divisor = 1;
  Activation activation = Activation::kSilu;
  RopeSpec rope;
  std::optional<SlidingWindow> window;  // there if any layer slides
  // In sliding layers, a token of an image or a frame also sees the later tokens of that picture.
  bool pictures_are_bidirectional = false;
  std::optional<double> logit_cap;                   // a logit becomes cap * tanh(logit / cap)
  std::map<std::int64_t, std::int64_t> embedded_as;  // tokens that take another token's row of the table

  std::string embedding = "model.embed_tokens";
  std::vector<LayerSpec> layers;
  std::string final_norm;
  std::string head = "lm_head";
  bool tied_head = false;
  std::vector<std::string> unread_prefixes;  // of tensors that text never goes through

  const HeadShape& heads_of(const LayerSpec& layer) const {
    return layer.slides && window ? window->heads : heads;
  }
};

// Reads `folder`/config.json. An unknown architecture, or a setting that would change the numbers and is not
// implemented, is an InputError.
Architecture read_architecture(const std::filesystem::path& folder);

}  // namespace assay::libtorch
