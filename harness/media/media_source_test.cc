#include "harness/media/media_source.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/base/errors.h"
#include "harness/media/fixtures_test.h"
#include "harness/provenance/sha256.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

MediaSource source_of(std::string_view text, const fs::path& folder = {}) {
  return read_media_sources(Json::array({Json::parse(text)}), folder, "media").front();
}

TEST(MediaSource, DefaultsAreWrittenOutAndReadBack) {
  const Json written = media_sources_to_json(read_media_sources(Json::parse(R"([
      {"image": "absent.png"}, {"image": {"pattern": "ramp"}}, {"video": {"pattern": "ramp"}},
      {"video": "frames", "frame_rate": 2.5}, {"audio": {"pattern": "tone"}}])"),
                                                                "folder", "media"));
  EXPECT_EQ(written, Json::parse(R"([
      {"image": "absent.png"}, {"image": {"pattern": "ramp", "width": 64, "height": 48}},
      {"video": {"pattern": "ramp", "width": 64, "height": 48, "frames": 4}, "frame_rate": 1},
      {"video": "frames", "frame_rate": 2.5},
      {"audio": {"pattern": "tone", "hertz": 440, "seconds": 1, "sample_rate": 16000}}])"));
  EXPECT_EQ(dump_compact(media_sources_to_json(read_media_sources(written, "", ""))), dump_compact(written));
}

TEST(MediaSource, AMistakeIsNamedWithItsPlace) {
  const std::pair<const char*, const char*> mistakes[] = {
      {R"("cat.png")", "expected a JSON object"},
      {"{}", "exactly one"},
      {R"({"image": "a", "audio": "b"})", "exactly one"},
      {R"({"imgae": "a"})", R"(did you mean "image")"},
      {R"({"image": ""})", "a path or a pattern"},
      {R"({"video": ["a.png"]})", "a path or a pattern"},
      {R"({"image": "a", "frame_rate": 1})", "only a video"},
      {R"({"video": "a", "frame_rate": 0})", "above 0"},
      {R"({"image": {"pattern": "tone"}})", R"(must be "ramp")"},
      {R"({"image": {"pattern": "ramp", "frames": 2}})", R"(unknown key "frames")"},
      {R"({"image": {"pattern": "ramp", "width": 0}})", "width"},
      {R"({"image": {"pattern": "ramp", "width": 8193, "height": 8192}})", "limit"},
      {R"({"video": {"pattern": "ramp", "width": 8192, "height": 4096}})", "4 frames"},
      {R"({"audio": {"pattern": "tone", "hertz": 8000}})", "half of the sample rate"},
      {R"({"audio": {"pattern": "tone", "seconds": 1e-9}})", "one sample"},
      {R"({"audio": {"pattern": "tone", "seconds": 1e308}})", "at most 600"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { source_of(mistake.first); }, throws<InputError>("media[0]", mistake.second));
  }
  EXPECT_THAT([] { read_media_sources(Json::object(), "", "media"); }, throws<InputError>("expected a list"));
}

TEST(Pattern, TheBytesAreThoseOfTheDocumentedFormulas) {
  const Json patterns = read_json_file(fixture("expected.json")).at("patterns");
  ASSERT_EQ(patterns.size(), 5);
  for (const Json& pattern : patterns) {
    const MediaSource source = source_of(pattern.at("source").dump());
    const Media media = decode_media(source);
    std::string bytes(media.pixels.begin(), media.pixels.end());
    bytes.append(reinterpret_cast<const char*>(media.samples.data()), 4 * media.samples.size());
    EXPECT_EQ(sha256(bytes), pattern.at("sha256").get<std::string>()) << pattern;
    EXPECT_EQ(Json(media).get<Media>(), media);
    EXPECT_THAT(media_files(source), testing::IsEmpty());
  }
}

class FrameFolder : public testing::Test {
 protected:
  fs::path add(const std::string& name, std::string_view picture = "colour.png") const {
    return folder_.write("frames/" + name, read_file(fixture(picture)));
  }
  Media decode() const { return decode_media(source_); }

  TempFolder folder_;
  MediaSource source_ = source_of(R"({"video": "frames", "frame_rate": 2})", folder_.path());
};

TEST_F(FrameFolder, FramesGoInNaturalOrderWithoutClutter) {
  const std::vector<fs::path> frames = {add("frame01.png", "grey.png"), add("frame2.jpg", "colour.jpg"),
                                        add("Frame10.PNG"), add("frame99999999999999999999999.png")};
  for (const char* name : {".DS_Store", "._frame2.jpg", "Thumbs.db", "desktop.ini", "small/frame1.png"}) {
    folder_.write("frames/" + std::string(name), "clutter");
  }
  EXPECT_EQ(media_files(source_), frames);
  Media expected{.kind = "video", .frames = 4, .height = 9, .width = 13, .frame_rate = 2};
  for (const fs::path& frame : frames) {
    const Media image = decode_media({.kind = "image", .path = frame.string()});
    expected.pixels.insert(expected.pixels.end(), image.pixels.begin(), image.pixels.end());
  }
  EXPECT_EQ(decode(), expected);
}

TEST_F(FrameFolder, NoFramesAreRefused) {
  EXPECT_THAT([&] { decode(); }, throws<InputError>("frames", "No such file"));
  add(".hidden.png");
  EXPECT_THAT([&] { decode(); }, throws<InputError>("holds no frames"));
}

TEST_F(FrameFolder, AFrameOfAnotherShapeIsRefused) {
  add("1.png");
  add("2.png", "turned.png");
  EXPECT_THAT([&] { decode(); }, throws<InputError>("2.png", "9 x 13", "1.png is 13 x 9"));
}

TEST_F(FrameFolder, AFrameInAnotherFormatIsNotSkipped) {
  add("1.png");
  folder_.write("frames/2.gif", "GIF89a");
  EXPECT_THAT([&] { decode(); }, throws<InputError>("2.gif", "is GIF"));
}

TEST_F(FrameFolder, TooManyFramesAreRefused) {
  for (int frame = 0; frame < 1024; ++frame) add(fmt::format("{}.png", frame));
  EXPECT_EQ(decode().frames, 1024);
  add("last.png");
  EXPECT_THAT([&] { decode(); }, throws<InputError>("limit of 1024 frames"));
}

TEST_F(FrameFolder, AFilmGetsAdvice) {
  folder_.write("frames", "....ftypisom");
  EXPECT_THAT([&] { decode(); }, throws<InputError>("is MP4", "ffmpeg"));
}

TEST(AdaptMedia, AKindThatTheModelLacksIsRefused) {
  const Media sound = decode_media(source_of(R"({"audio": {"pattern": "tone"}})"));
  EXPECT_THAT([&] { adapt_media(sound, {}, "case 3"); }, throws<InputError>("case 3", "only text", "audio"));
  EXPECT_THAT([&] { adapt_media(sound, {.kinds = {"image"}}, ""); }, throws<InputError>("image, not audio"));
  EXPECT_THAT([&] { adapt_media(sound, {.kinds = {"audio"}}, ""); }, throws<InputError>("0 Hz"));
}

TEST(AdaptMedia, OnlyAudioAtAnotherRateChanges) {
  const MediaSupport support{.kinds = {"image", "audio"}, .sample_rate = 16000};
  for (const char* text : {R"({"audio": {"pattern": "tone"}})", R"({"image": {"pattern": "ramp"}})"}) {
    const Media media = decode_media(source_of(text));
    EXPECT_EQ(adapt_media(media, support, ""), media);
  }
  const Media sound =
      adapt_media(decode_media(source_of(R"({"audio": "8-bits.wav"})", fixture(""))), support, "");
  EXPECT_EQ(sound.sample_rate, 16000);
  EXPECT_EQ(sound.samples.size(), 80);
}

TEST(BlankMedia, TheSizesStay) {
  EXPECT_EQ(blank_media({.kind = "image", .frames = 1, .height = 1, .width = 1, .pixels = {1, 2, 3}}),
            Media({.kind = "image", .frames = 1, .height = 1, .width = 1, .pixels = {0, 0, 0}}));
  EXPECT_EQ(blank_media({.kind = "audio", .sample_rate = 8000, .samples = {1, -1}}),
            Media({.kind = "audio", .sample_rate = 8000, .samples = {0, 0}}));
}

}  // namespace
}  // namespace assay
