#include "runners/libtorch/media/media_encoder.h"

#include <gmock/gmock.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/media/media_config.h"
#include "runners/libtorch/media/preprocess.h"
#include "runners/libtorch/media/sampling.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay::libtorch {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr TokenId kImageToken = 386;
constexpr TokenId kAudioToken = 389;
constexpr TokenId kVideoToken = 390;

// As in tools/fixtures/make_gemma4_preprocessing.py.
std::vector<std::uint8_t> noise(int count) {
  std::vector<std::uint8_t> bytes(count);
  for (std::int64_t index = 0; index < count; ++index) {
    bytes[index] = static_cast<std::uint8_t>(((index * index) + 12345) * 40503 % 65521);
  }
  return bytes;
}

Media video(int frames, double frame_rate, int height, int width) {
  return {.kind = std::string(kVideo),
          .frames = frames,
          .height = height,
          .width = width,
          .frame_rate = frame_rate,
          .pixels = noise(frames * height * width * 3)};
}

Media image(int height = 8, int width = 8) {
  Media still = video(1, 0, height, width);
  still.kind = kImage;
  return still;
}

Media audio(int samples = 200, int sample_rate = 16000) {
  Media sound{.kind = std::string(kAudio), .sample_rate = sample_rate};
  for (const std::uint8_t byte : noise(samples))
    sound.samples.push_back(static_cast<float>(byte - 128) / 128);
  return sound;
}

// A copy of a checkpoint that the test may change.
class Model {
 public:
  explicit Model(std::string_view checkpoint = "tiny-gemma4") {
    fs::copy(source_path("tests/fixtures") / checkpoint, folder_.path());
  }

  const TempFolder& folder() const { return folder_; }

  // Applies a JSON merge patch, in which null removes a key.
  void change(std::string_view file, std::string_view patch) const {
    Json json = read_json_file(folder_ / file);
    json.merge_patch(parse_json(patch, "patch"));
    folder_.write(file, dump_compact(json));
  }

  void rename_tensors(std::string_view from, std::string_view to) const {
    const std::string file = read_file(folder_ / "model.safetensors");
    std::uint64_t length = 0;
    std::memcpy(&length, file.data(), sizeof length);
    std::string header = file.substr(sizeof length, length);
    const std::string data = file.substr(sizeof length + length);
    ASSERT_THAT(header, testing::HasSubstr(std::string(from)));
    while (header.find(from) != std::string::npos) header.replace(header.find(from), from.size(), to);
    length = header.size();
    folder_.write("model.safetensors",
                  std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data);
  }

  MediaConfig config() const { return read_media_config(folder_.path(), read_architecture(folder_.path())); }

  MediaEncoder encoder(at::TensorOptions options = at::kFloat) const {
    Weights weights(folder_.path(), options);
    return {folder_.path(), read_architecture(folder_.path()), weights};
  }

 private:
  TempFolder folder_;
};

Prompt mixed_prompt() {
  return {.ids = {7, 8, kAudioToken, 9, kImageToken, kVideoToken, 10},
          .prefix_length = 2,
          .media = {audio(), image(), video(2, 1, 8, 8)}};
}

class AgainstProcessors : public testing::TestWithParam<const char*> {
 protected:
  AgainstProcessors() {
    const Json all = read_json_file(source_path("tests/fixtures/expected/gemma4_preprocessing.json"));
    expected_ = all.at(GetParam());
    const std::string kind = expected_.at("kind");
    if (kind == kAudio) {
      media_ = audio(expected_.at("samples"));
      return;
    }
    media_ = video(expected_.value("frames", 1), expected_.value("frame_rate", 0.0), expected_.at("height"),
                   expected_.at("width"));
    media_.kind = kind;
    const Json settings = expected_.value("settings", Json::object());
    model_.change("processor_config.json", dump_compact({{kind + "_processor", settings}}));
    if (settings.contains("patch_size")) use_patch_size(settings.at("patch_size"));
  }

  at::Tensor preprocess() const {
    const MediaConfig config = model_.config();
    if (media_.kind == kAudio) return audio_frames(media_, config.audio.value());
    const VisionConfig& vision = config.vision.value();
    std::vector<at::Tensor> frames;
    for (const std::int64_t frame : sample_frames(media_.frames, vision.most_frames)) {
      frames.push_back(
          picture_patches(media_, frame, media_.kind == kImage ? vision.image : vision.video).unsqueeze(0));
    }
    return at::cat(frames);
  }

  void use_patch_size(int size) const {
    const Json patch = {{"patch_size", size}};
    model_.change("config.json", dump_compact({{"vision_config", patch}}));
    model_.change("processor_config.json", dump_compact({{"video_processor", patch}}));
  }

  Model model_;
  Json expected_;
  Media media_;
};

TEST_P(AgainstProcessors, GivesTheSameValuesInTheSamePlaces) {
  const at::Tensor values = preprocess();
  ASSERT_EQ(values.sizes().vec(), expected_.at("shape").get<std::vector<std::int64_t>>());
  const at::Tensor flat = values.flatten().to(at::kDouble);
  for (const auto& [index, value] : expected_.at("probes").get<std::vector<std::pair<int, double>>>()) {
    EXPECT_NEAR(flat[index].item<double>(), value, kTolerance) << "at " << index;
  }
  EXPECT_NEAR(flat.mul(at::arange(flat.size(0)).remainder(7).add(1)).sum().item<double>(),
              expected_.at("weighted_sum").get<double>(), kTolerance);
}

TEST_P(AgainstProcessors, ExpandsToTheSameIds) {
  // The checkpoint has weights for one size of patch, and the count of patches does not depend on it.
  use_patch_size(2);
  model_.change("processor_config.json", R"({"image_processor": {"patch_size": 2}})");
  TokenIds ids;
  for (const auto& [id, count] : expected_.at("id_runs").get<std::vector<std::pair<TokenId, int>>>()) {
    ids.insert(ids.end(), count, id);
  }
  const TokenId placeholder = media_.kind == kImage   ? kImageToken
                              : media_.kind == kAudio ? kAudioToken
                                                      : kVideoToken;
  EXPECT_EQ(model_.encoder().encode({.ids = {placeholder}, .media = {media_}}).ids, ids);
}

INSTANTIATE_TEST_SUITE_P(Media, AgainstProcessors,
                         testing::Values("enlarged", "reduced", "fits_exactly", "one_side_fits", "one_pixel",
                                         "wide_strip", "tall_strip", "almost_a_strip", "normalized",
                                         "not_rescaled", "published_sizes", "short_video", "sampled_video",
                                         "unsampled_video", "one_sample", "whole_frames", "part_of_a_frame"),
                         [](const auto& test) { return std::string(test.param); });

TEST(MediaEncoder, SpansCoverThePlaceholdersAndNothingElse) {
  const Input input = Model().encoder().encode(mixed_prompt());
  std::vector<bool> covered(input.ids.size());
  std::vector<bool> visual;
  for (const MediaSpan& span : input.spans) {
    for (std::int64_t row = 0; row < span.embeddings.size(0); ++row) covered.at(span.first + row) = true;
    visual.push_back(span.is_visual);
  }
  EXPECT_THAT(visual, ElementsAre(false, true, true, true));
  for (std::size_t index = 0; index < input.ids.size(); ++index) {
    const TokenId id = input.ids[index];
    EXPECT_EQ(covered[index], id == kImageToken || id == kAudioToken || id == kVideoToken) << index;
  }
  EXPECT_THAT(TokenIds(input.ids.begin(), input.ids.begin() + 8),
              ElementsAre(7, 8, 387, kAudioToken, kAudioToken, 388, 9, 384));
  EXPECT_EQ(input.ids.back(), 10);
}

TEST(MediaEncoder, EmbeddingsAreOnTheDecodersDeviceAndInItsType) {
  for (const at::Device device : {at::kCPU, at::kMeta}) {
    const Input input =
        Model().encoder(at::TensorOptions(at::kBFloat16).device(device)).encode(mixed_prompt());
    ASSERT_EQ(input.spans.size(), 4U);
    for (const MediaSpan& span : input.spans) {
      EXPECT_EQ(span.embeddings.device(), device);
      EXPECT_EQ(span.embeddings.scalar_type(), at::kBFloat16);
    }
  }
}

TEST(MediaEncoder, ReadsTensorsUnderTheNamesOfTransformersModules) {
  const Model model;
  const Prompt prompt{.ids = {kImageToken}, .media = {image()}};
  const at::Tensor before = model.encoder().encode(prompt).spans.at(0).embeddings;
  model.rename_tensors("embed_vision.embedding_projection",
                       "embed_vision.multimodal_embedder.embedding_projection");
  model.rename_tensors("vision_embedder.", "embed_vision.");
  EXPECT_TRUE(model.encoder().encode(prompt).spans.at(0).embeddings.equal(before));
}

TEST(MediaEncoder, RefusesPlaceholdersThatAreNotThoseOfTheMedia) {
  const MediaEncoder encoder = Model().encoder();
  const auto encoding = [&](const Prompt& prompt) { return [&encoder, prompt] { encoder.encode(prompt); }; };
  EXPECT_THAT(encoding({.ids = {7}, .media = {image()}}),
              throws<InputError>("placeholders are none", "media are 1 (image)"));
  EXPECT_THAT(encoding({.ids = {kImageToken}}), throws<InputError>("are 1 (image)", "media are none"));
  EXPECT_THAT(encoding({.ids = {kImageToken, kImageToken}, .media = {image()}}),
              throws<InputError>("are 2 (image, image)"));
  EXPECT_THAT(encoding({.ids = {kVideoToken}, .media = {image()}}), throws<InputError>("are 1 (video)"));
  EXPECT_THAT(encoding({.ids = {kImageToken, kAudioToken}, .media = {audio(), image()}}),
              throws<InputError>("(image, audio)", "(audio, image)"));
  EXPECT_THAT(encoding({.ids = {7, kImageToken, 8}, .prefix_length = 2, .media = {image()}}),
              throws<InputError>("index 1", "within the prefix"));
}

TEST(MediaEncoder, RefusesAnotherSampleRate) {
  const MediaEncoder encoder = Model().encoder();
  const Prompt prompt{.ids = {kAudioToken}, .media = {audio(200, 44100)}};
  EXPECT_THAT([&] { encoder.encode(prompt); }, throws<InputError>("44100", "16000"));
}

TEST(MediaEncoder, RefusesAGridPastTheTableOfPositions) {
  const Model model;
  model.change("processor_config.json", R"({"image_processor": {"max_soft_tokens": 280}})");
  const Prompt prompt{.ids = {kImageToken}, .media = {image(1, 900)}};
  EXPECT_THAT([&] { model.encoder().encode(prompt); },
              throws<InputError>("280 patches wide", "140 positions"));
}

TEST(MediaEncoder, ATextModelPassesIdsOnAndRefusesMedia) {
  const MediaEncoder encoder = Model("tiny-gemma3-vision").encoder();
  EXPECT_EQ(encoder.support(), MediaSupport());
  const Input input = encoder.encode({.ids = {7, 8}});
  EXPECT_THAT(input.ids, ElementsAre(7, 8));
  EXPECT_THAT(input.spans, IsEmpty());
  const Prompt prompt{.ids = {7}, .media = {image()}};
  EXPECT_THAT([&] { encoder.encode(prompt); }, throws<InputError>("has image", "takes only text;"));
}

TEST(MediaEncoder, AModelWithoutOneConfigSupportsTheRest) {
  EXPECT_EQ(Model().encoder().support(), (MediaSupport{{"image", "audio", "video"}, 16000}));

  const Model deaf;
  deaf.change("config.json", R"({"audio_config": null})");
  EXPECT_EQ(deaf.encoder().support(), (MediaSupport{{"image", "video"}, 0}));

  const Model blind;
  blind.change("config.json", R"({"vision_config": null})");
  fs::remove(blind.folder() / "tokenizer.json");
  EXPECT_EQ(blind.encoder().support(), (MediaSupport{{"audio"}, 16000}));
  EXPECT_THAT([&] { blind.encoder().encode(mixed_prompt()); }, throws<InputError>("takes only text, audio;"));
}

TEST(MediaConfig, RefusesSettingsThatAreNotImplementedOrDoNotFit) {
  for (const auto& refused : std::vector<std::pair<std::string, std::string>>{
           {R"({"image_processor": {"resample": 2}})", "resample"},
           {R"({"video_processor": {"do_resize": false}})", "do_resize"},
           {R"({"video_processor": {"fps": 2}})", "fps"},
           {R"({"video_processor": {"image_std": [1, 0, 1]}})", "image_std"},
           {R"({"video_processor": {"image_mean": [1, 0]}})", "image_mean"},
           {R"({"image_processor": {"patch_size": 16}})", "patch_size"},
           {R"({"feature_extractor": {"audio_samples_per_token": 640}})", "audio_samples_per_token"}}) {
    const Model model;
    model.change("processor_config.json", refused.first);
    EXPECT_THAT([&] { model.config(); }, throws<InputError>("processor_config.json", refused.second));
  }
}

TEST(MediaConfig, RefusesATokenOutsideTheVocabulary) {
  const Model model;
  model.change("config.json", R"({"boi_token_id": null})");
  EXPECT_THAT([&] { model.config(); }, throws<InputError>("boi_token_id", "outside the vocabulary"));
}

TEST(MediaConfig, FallsBackOnTheOlderFilesAndThenOnDefaults) {
  const Model model;
  model.change("config.json",
               R"({"vision_config": {"patch_size": null}, "audio_config": {"audio_embed_dim": null}})");
  fs::remove(model.folder() / "processor_config.json");
  const auto settings = [&] {
    const MediaConfig config = model.config();
    const VisionConfig& vision = config.vision.value();
    return std::vector<std::int64_t>{vision.image.most_patches, vision.video.most_patches,
                                     vision.most_frames.value(), config.audio.value().sample_rate};
  };
  EXPECT_THAT(settings(), ElementsAre(280, 70, 32, 16000));
  model.folder().write("preprocessor_config.json", R"({"max_soft_tokens": 560, "sampling_rate": 8000})");
  EXPECT_THAT(settings(), ElementsAre(560, 560, 32, 8000));
  model.folder().write("video_preprocessor_config.json", R"({"num_frames": 4})");
  EXPECT_THAT(settings(), ElementsAre(560, 70, 4, 8000));
  model.folder().write("processor_config.json", R"({"image_processor": {"max_soft_tokens": 140}})");
  EXPECT_THAT(settings(), ElementsAre(140, 70, 4, 8000));
}

}  // namespace
}  // namespace assay::libtorch
