#include "runners/libtorch/media/preprocess.h"

#include <ATen/ops/_upsample_bicubic2d_aa.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "harness/base/errors.h"
#include "runners/libtorch/media/sampling.h"

namespace assay::libtorch {
namespace {

constexpr std::int64_t kChannels = 3;

template <typename T>
at::Tensor copy_to_tensor(std::span<const T> values) {
  at::Tensor tensor = at::empty({std::ssize(values)}, c10::CppTypeToScalarType<T>::value);
  std::ranges::copy(values, tensor.data_ptr<T>());
  return tensor;
}

// [height, width, 3]. Resized as bytes, like torchvision on a CPU: each of the two passes rounds and clips,
// so resizing in floats would be off by whole levels.
at::Tensor resized_frame(const Media& media, std::int64_t frame, std::int64_t height, std::int64_t width) {
  const std::int64_t bytes = kChannels * media.height * media.width;
  at::Tensor pixels = copy_to_tensor(std::span(media.pixels).subspan(frame * bytes, bytes))
                          .view({1, media.height, media.width, kChannels});
  if (height != media.height || width != media.width) {
    pixels =
        at::_upsample_bicubic2d_aa(pixels.permute({0, 3, 1, 2}), {height, width}, /*align_corners=*/false)
            .permute({0, 2, 3, 1});
  }
  return pixels.squeeze(0);
}

}  // namespace

at::Tensor picture_patches(const Media& media, std::int64_t frame, const PictureConfig& config) {
  const PatchGrid grid = fit_grid(media.height, media.width, config);
  const std::int64_t side = config.patch_side;
  // transformers cuts small patches and merges them, which comes to the same as cutting large ones.
  return resized_frame(media, frame, grid.rows * side, grid.columns * side)
      .reshape({grid.rows, side, grid.columns, side, kChannels})
      .transpose(1, 2)
      .contiguous()
      .to(at::kFloat)
      .mul_(config.scale)
      .sub_(copy_to_tensor<float>(config.mean))
      .div_(copy_to_tensor<float>(config.deviation))
      .flatten(2);
}

at::Tensor audio_frames(const Media& media, const AudioConfig& config) {
  if (media.sample_rate != config.sample_rate) {
    throw InputError("the audio has {} samples a second, but the model takes {}; resample it",
                     media.sample_rate, config.sample_rate);
  }
  const std::int64_t count = (std::ssize(media.samples) + config.frame_length - 1) / config.frame_length;
  at::Tensor frames = at::empty({count, config.frame_length}, at::kFloat).zero_();
  std::ranges::copy(media.samples, frames.data_ptr<float>());
  return frames;
}

}  // namespace assay::libtorch
