#include "harness/media/picture.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <boost/crc.hpp>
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

Media picture_of(std::string_view bytes) {
  const TempFolder folder;
  return read_picture(folder.write("picture.dat", bytes));
}

TEST(Picture, EveryFormGivesPillowsPixelsInSilence) {
  const Json pictures = read_json_file(fixture("expected.json")).at("pictures");
  ASSERT_EQ(pictures.size(), 27);
  for (const auto& item : pictures.items()) {
    testing::internal::CaptureStderr();
    const Media image = picture_of(read_file(fixture(item.key())));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "") << item.key();
    const Json found = {{"width", image.width},
                        {"height", image.height},
                        {"sha256", sha256(std::string(image.pixels.begin(), image.pixels.end()))}};
    EXPECT_EQ(found, item.value()) << item.key();
  }
}

TEST(Picture, AFileCutAtAnyByteIsRefusedInSilence) {
  testing::internal::CaptureStderr();
  for (const char* name : {"interlaced.png", "orientation-6.jpg", "progressive.jpg"}) {
    const std::string bytes = read_file(fixture(name));
    for (std::size_t size = 4; size < bytes.size(); ++size) {
      EXPECT_THAT([&] { picture_of(bytes.substr(0, size)); }, throws<InputError>("picture.dat", "cut short"))
          << name << " " << size;
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Picture, AJpegThatEndsEarlyButProperlyIsNotPaddedWithGrey) {
  const std::string bytes = read_file(fixture("colour.jpg"));
  EXPECT_THAT([&] { picture_of(bytes.substr(0, bytes.size() - 30) + "\xFF\xD9"); },
              throws<InputError>("JPEG", "premature end"));
}

TEST(Picture, AFlippedBitInAPngIsRefused) {
  std::string bytes = read_file(fixture("colour.png"));
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_THAT([&] { picture_of(bytes); }, throws<InputError>("cannot decode the PNG file", "IDAT"));
}

TEST(Picture, PaddingAndAnAppendedFilmAreNoDamage) {
  const std::string bytes = read_file(fixture("colour.jpg"));
  const std::string padded = bytes.substr(0, bytes.size() - 2) + std::string(40, '\0') + "\xFF\xD9 ftypmp42";
  EXPECT_EQ(picture_of(padded), picture_of(bytes));
}

TEST(Picture, DamagedExifTurnsNothing) {
  const Media image = read_picture(fixture("colour.png"));
  for (const std::string& exif : {""s, "MM\0*\xFF\xFF\xFF\xFF"s, "II*\0\x08\0\0\0\xFF\xFF\x12\x01"s,
                                  "II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x09\0\0\0"s}) {
    EXPECT_EQ(upright(image, exif), image);
  }
}

TEST(Picture, TooManyPixelsAreRefusedFromTheHeader) {
  std::string jpeg = read_file(fixture("colour.jpg"));
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xEA\x60\xEA\x60");
  EXPECT_THAT([&] { picture_of(jpeg); }, throws<InputError>("picture.dat", "60000 x 60000", "limit"));

  std::string png = read_file(fixture("colour.png"));
  png.replace(16, 8, "\0\0\xEA\x60\0\0\xEA\x60"s);
  boost::crc_32_type crc;
  crc.process_bytes(&png[12], 17);
  for (unsigned byte = 0; byte < 4; ++byte) png[32 - byte] = static_cast<char>(crc.checksum() >> (8 * byte));
  EXPECT_THAT([&] { picture_of(png); }, throws<InputError>("picture.dat", "60000 x 60000", "limit"));
}

TEST(Picture, EndlessScansAreRefused) {
  std::string bytes = read_file(fixture("progressive.jpg"));
  // The first scan, of the DC coefficients, is made to give them whole; it can then be repeated.
  const std::size_t start = bytes.find("\xFF\xDA");
  bytes[start + 13] = 0;
  const std::string scan = bytes.substr(start, bytes.find("\xFF\xC4", start) - start);
  bytes.resize(start);
  for (int count = 0; count < 600; ++count) bytes += scan;
  EXPECT_THAT([&] { picture_of(bytes + "\xFF\xD9"); }, throws<InputError>("too many scans"));
}

TEST(Picture, AnotherFormatIsNamed) {
  EXPECT_THAT([] { picture_of("GIF89a"); }, throws<InputError>("picture.dat", "is GIF", "PNG or JPEG"));
  EXPECT_THAT([] { picture_of("RIFF....WEBPVP8 "); }, throws<InputError>("is WebP"));
  EXPECT_THAT([] { picture_of("\0\0\0\x18"s + "ftypheic"); }, throws<InputError>("is HEIC"));
  EXPECT_THAT([] { read_picture(fixture("8-bits.wav")); }, throws<InputError>("is WAV"));
  EXPECT_THAT([] { picture_of("<html>"); }, throws<InputError>("no known format"));
}

TEST(Picture, WhatIsNoOrdinaryFileIsRefusedUnopened) {
  const TempFolder folder;
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  fs::resize_file(folder.write("huge.png", ""), (256U << 20U) + 1);
  EXPECT_THAT([&] { read_picture(folder / "pipe"); }, throws<InputError>("a pipe or a device"));
  EXPECT_THAT([&] { read_picture(folder / "huge.png"); }, throws<InputError>("huge.png", "256 MiB"));
  EXPECT_THAT([&] { read_picture(folder.path()); }, throws<InputError>("not a folder"));
  EXPECT_THAT([&] { read_picture(folder / "absent.png"); }, throws<InputError>("absent.png", "No such file"));
  EXPECT_THAT([] { picture_of(""); }, throws<InputError>("empty"));
}

}  // namespace
}  // namespace assay
