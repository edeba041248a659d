#include "runners/libtorch/media/media_encoder.h"

#include <fmt/format.h>

#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "harness/text/tokenizer.h"
#include "runners/libtorch/media/media_config.h"
#include "runners/libtorch/media/placeholders.h"
#include "runners/libtorch/media/preprocess.h"
#include "runners/libtorch/media/projections.h"
#include "runners/libtorch/media/sampling.h"

namespace assay::libtorch {
namespace {

void append_ids(Input& input, std::span<const TokenId> ids) {
  input.ids.insert(input.ids.end(), ids.begin(), ids.end());
}

void append_span(Input& input, const MediaTokens& tokens, at::Tensor embeddings, bool is_visual) {
  const std::int64_t count = embeddings.size(0);
  input.ids.push_back(tokens.open);
  input.spans.push_back(
      {.first = std::ssize(input.ids), .embeddings = std::move(embeddings), .is_visual = is_visual});
  input.ids.insert(input.ids.end(), count, tokens.placeholder);
  input.ids.push_back(tokens.close);
}

class Sight {
 public:
  Sight(const std::filesystem::path& folder, const VisionConfig& config, std::int64_t width, Weights& weights)
      : config_(config), embedder_(weights, config, width), tokenizer_(folder / "tokenizer.json") {}

  void append_image(Input& input, const Media& image) const { append_frame(input, image, 0, config_.image); }

  // Each frame follows its time as text: "00:00 <frame> 00:01 <frame>".
  void append_video(Input& input, const Media& video) const {
    const std::vector<std::int64_t> frames = sample_frames(video.frames, config_.most_frames);
    std::vector<std::string> captions;
    captions.reserve(frames.size());
    for (const std::int64_t frame : frames) {
      captions.push_back(
          fmt::format("{}{} ", captions.empty() ? "" : " ", timestamp(frame, video.frame_rate)));
    }
    const std::vector<std::vector<Token>> tokens = tokenizer_.encode_continuations(captions);
    for (std::size_t index = 0; index < frames.size(); ++index) {
      append_ids(input, ids_of(tokens[index]));
      append_frame(input, video, frames[index], config_.video);
    }
  }

 private:
  void append_frame(Input& input, const Media& media, std::int64_t frame, const PictureConfig& config) const {
    append_span(input, config.tokens, embedder_(picture_patches(media, frame, config)), /*is_visual=*/true);
  }

  VisionConfig config_;
  PatchEmbedder embedder_;
  Tokenizer tokenizer_;
};

class Hearing {
 public:
  Hearing(const AudioConfig& config, std::int64_t width, Weights& weights)
      : config_(config),
        projection_(weights, "model.embed_audio", config.frame_length, width, config.norm_epsilon) {}

  void append_audio(Input& input, const Media& audio) const {
    append_span(input, config_.tokens, projection_(audio_frames(audio, config_)), /*is_visual=*/false);
  }

 private:
  AudioConfig config_;
  Projection projection_;
};

}  // namespace

struct MediaEncoder::State {
  MediaSupport support;
  std::vector<Placeholder> placeholders;
  std::unique_ptr<const Sight> sight;      // there if image and video have placeholders
  std::unique_ptr<const Hearing> hearing;  // there if audio has one
};

MediaEncoder::MediaEncoder(const std::filesystem::path& folder, const Architecture& model, Weights& weights) {
  const auto [vision, audio] = read_media_config(folder, model);
  auto state = std::make_shared<State>();
  if (vision) state->sight = std::make_unique<Sight>(folder, *vision, model.width, weights);
  if (audio) {
    state->hearing = std::make_unique<Hearing>(*audio, model.width, weights);
    state->support.sample_rate = audio->sample_rate;
  }
  if (vision) state->placeholders.push_back({.kind = kImage, .id = vision->image.tokens.placeholder});
  if (audio) state->placeholders.push_back({.kind = kAudio, .id = audio->tokens.placeholder});
  if (vision) state->placeholders.push_back({.kind = kVideo, .id = vision->video.tokens.placeholder});
  for (const Placeholder& placeholder : state->placeholders)
    state->support.kinds.emplace_back(placeholder.kind);
  state_ = std::move(state);
}

const MediaSupport& MediaEncoder::support() const { return state_->support; }

Input MediaEncoder::encode(const Prompt& prompt) const {
  const std::vector<std::size_t> places = find_placeholders(prompt, state_->placeholders);
  const std::span<const TokenId> ids = prompt.ids;
  Input input;
  std::size_t next = 0;
  for (std::size_t index = 0; index < places.size(); ++index) {
    append_ids(input, ids.subspan(next, places[index] - next));
    next = places[index] + 1;
    const Media& item = prompt.media[index];
    if (item.kind == kImage) {
      state_->sight->append_image(input, item);
    } else if (item.kind == kVideo) {
      state_->sight->append_video(input, item);
    } else {
      state_->hearing->append_audio(input, item);
    }
  }
  append_ids(input, ids.subspan(next));
  return input;
}

}  // namespace assay::libtorch
