#include "harness/media/sound.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string>
#include <string_view>

#include "harness/base/errors.h"
#include "harness/media/fixtures_test.h"
#include "harness/provenance/sha256.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using std::string_literals::operator""s;
using testing::ElementsAre;

Media sound_of(std::string_view bytes) {
  const TempFolder folder;
  return read_sound_file(folder.write("sound.dat", bytes));
}

template <typename T, typename... Values>
std::string packed(Values... values) {
  const T array[] = {static_cast<T>(values)...};
  return {reinterpret_cast<const char*>(array), sizeof array};
}

std::string chunk(const std::string& name, const std::string& body) {
  return name + packed<std::uint32_t>(body.size()) + body + std::string(body.size() % 2, '\0');
}

std::string format_chunk(int encoding, int bits, int rate = 8000, const std::string& extension = "") {
  return chunk("fmt ", packed<std::uint16_t>(encoding, 1) + packed<std::uint32_t>(rate, rate * bits / 8) +
                           packed<std::uint16_t>(bits / 8, bits) + extension);
}

std::string wav(const std::string& chunks) { return chunk("RIFF", "WAVE" + chunks); }

Media sine(double hertz, int rate, int count) {
  Media sound{.kind = "audio", .sample_rate = rate};
  for (int n = 0; n < count; ++n) sound.samples.push_back(std::sin(2 * std::numbers::pi * hertz * n / rate));
  return sound;
}

TEST(Sound, EveryDepthGivesTheMeanOfTheChannelsThatPythonWrote) {
  const Json sounds = read_json_file(fixture("expected.json")).at("sounds");
  ASSERT_EQ(sounds.size(), 5);
  for (const auto& item : sounds.items()) {
    const Media sound = sound_of(read_file(fixture(item.key())));
    const std::string_view bytes(reinterpret_cast<const char*>(sound.samples.data()),
                                 4 * sound.samples.size());
    EXPECT_EQ(Json({{"sample_rate", sound.sample_rate}, {"sha256", sha256(bytes)}}), item.value())
        << item.key();
  }
}

TEST(Sound, FloatsAreNeitherScaledNorClipped) {
  const std::string data = chunk("data", packed<float>(0.25, -1.5));
  EXPECT_THAT(sound_of(wav(format_chunk(3, 32) + data)).samples, ElementsAre(0.25, -1.5));
  const std::string extension =
      packed<std::uint16_t>(22, 32, 4, 0) + "\3\0\0\0\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71"s;
  EXPECT_THAT(sound_of(wav(format_chunk(0xFFFE, 32, 8000, extension) + data)).samples,
              ElementsAre(0.25, -1.5));
}

TEST(Sound, TelephoneEncodingsAreExpanded) {
  // G.711's largest values: 32124 in mu-law and 32256 in A-law.
  EXPECT_THAT(sound_of(wav(format_chunk(7, 8) + chunk("data", "\x80\xFF"))).samples,
              ElementsAre(32124.0 / 32768, 0));
  EXPECT_THAT(sound_of(wav(format_chunk(6, 8) + chunk("data", "\xAA\x2A"))).samples,
              ElementsAre(32256.0 / 32768, -32256.0 / 32768));
}

TEST(Sound, OtherChunksAreNotTakenForSound) {
  const std::string data = chunk("data", packed<std::int16_t>(16384, -8192));
  EXPECT_THAT(
      sound_of(wav(chunk("JUNK", "odd") + format_chunk(1, 16) + data + chunk("note", "hello"))).samples,
      ElementsAre(0.5, -0.25));
}

TEST(Sound, AStreamedFileIsReadToItsEnd) {
  const std::string whole = read_file(fixture("16-bits.wav"));
  for (const std::uint32_t length : {0U, 0x7FFFF000U, 0x7FFFFFFFU, 0x80000000U, 0xFFFFFFFFU}) {
    std::string bytes = whole;
    bytes.replace(4, 4, packed<std::uint32_t>(length)).replace(40, 4, packed<std::uint32_t>(length));
    EXPECT_EQ(sound_of(bytes), sound_of(whole)) << length;
  }
  EXPECT_EQ(sound_of(read_file(fixture("16-bits.flac")).replace(22, 4, 4, '\0')), sound_of(whole));
}

TEST(Sound, AFileCutAtAnyByteIsRefusedInSilence) {
  testing::internal::CaptureStderr();
  for (const char* name : {"16-bits.wav", "16-bits.flac"}) {
    const std::string bytes = read_file(fixture(name));
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_THAT([&] { sound_of(bytes.substr(0, size)); }, throws<InputError>("sound.dat"))
          << name << " " << size;
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Sound, WhatNoModelCouldUseIsRefused) {
  const auto refusal = [](const std::string& format, const std::string& data) {
    return [=] { sound_of(wav(format + chunk("data", data))); };
  };
  EXPECT_THAT(refusal(format_chunk(1, 16), ""), throws<InputError>("no sound"));
  EXPECT_THAT(refusal(format_chunk(1, 16, 1), "ab"), throws<InputError>("1 Hz"));
  EXPECT_THAT(refusal(format_chunk(1, 8, 1000), std::string(600001, 'a')), throws<InputError>("600 s"));
  EXPECT_THAT(refusal(format_chunk(3, 32), packed<float>(std::numeric_limits<float>::quiet_NaN())),
              throws<InputError>("not finite"));
  EXPECT_THAT(refusal(format_chunk(0x55, 16), "ab"), throws<InputError>("MP3"));
  EXPECT_THAT([] { sound_of("ID3\4"); }, throws<InputError>("is MP3", "WAV or FLAC"));
}

TEST(Resample, AToneKeepsItsPitchAndPhase) {
  for (const int rate : {8000, 44100}) {
    const Media sound = resample(sine(440, rate, rate / 2), 16000);
    const Media expected = sine(440, 16000, 8000);
    EXPECT_EQ(sound.sample_rate, 16000);
    ASSERT_EQ(sound.samples.size(), 8000);
    for (int n = 500; n < 7500; ++n) ASSERT_NEAR(sound.samples[n], expected.samples[n], 1e-4) << rate;
  }
}

TEST(Resample, WhatTheNewRateCannotHoldDoesNotAlias) {
  const Media sound = resample(sine(10000, 48000, 24000), 16000);
  for (int n = 500; n < 7500; ++n) ASSERT_NEAR(sound.samples.at(n), 0, 1e-4);
}

TEST(Resample, OneSampleDoesNotBecomeNone) {
  EXPECT_EQ(resample(sine(440, 48000, 1), 16000).samples.size(), 1);
}

}  // namespace
}  // namespace assay
