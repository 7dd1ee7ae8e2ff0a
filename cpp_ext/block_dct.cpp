#include "block_dct.h"

#include <stdexcept>
#include <vector>

namespace gazesdk {

namespace {

// OpenCV's full-range conversion: Cb = 0.564 (B - Y) + 128 and Cr = 0.713 (R - Y) + 128.
constexpr double kBlue = 0.114, kGreen = 0.587, kRed = 0.299;
constexpr double kFromBgr[3][3] = {
    {kBlue, kGreen, kRed},
    {0.564 * (1 - kBlue), 0.564 * -kGreen, 0.564 * -kRed},
    {0.713 * -kBlue, 0.713 * -kGreen, 0.713 * (1 - kRed)},
};
constexpr float kNeutralChromaDc = 8 * 128;

// Packs one image at a time, for views that skip or reverse pixels or planes.
void transform_scattered(const Images& images, const Selection& selection, float* out,
                         const Kernel& kernel) {
  const std::ptrdiff_t height = images.height, width = images.width, planes = images.planes;
  std::vector<std::uint8_t> copy(height * width * planes);
  const Images packed{copy.data(), 1, height, width, planes, 0, width * planes, planes, 1};
  for (std::ptrdiff_t image = 0; image < images.count; ++image) {
    std::uint8_t* next = copy.data();
    for (std::ptrdiff_t y = 0; y < height; ++y) {
      const std::uint8_t* row = images.pixels + image * images.image_stride + y * images.row_stride;
      for (std::ptrdiff_t x = 0; x < width; ++x) {
        const std::uint8_t* pixel = row + x * images.pixel_stride;
        *next++ = pixel[0];
        if (planes == 3) {
          *next++ = pixel[images.plane_stride];
          *next++ = pixel[2 * images.plane_stride];
        }
      }
    }
    kernel.transform(packed, selection, out + image * selection.size * (height * width / 64));
  }
}

}  // namespace

Selection::Selection(const int* indices, std::size_t count) : size(static_cast<int>(count)) {
  if (count < 1 || count > kMaxChannels) throw std::invalid_argument("expected 1 to 192 channels");
  for (int i = 0; i < size; ++i) {
    if (indices[i] < 0 || indices[i] >= kMaxChannels) {
      throw std::invalid_argument("expected channel indices from 0 to 191");
    }
    const int plane = indices[i] / 64, frequency = indices[i] % 64;
    channels[i] = {frequency, plane == 0, {}, plane > 0 && frequency == 0 ? kNeutralChromaDc : 0};
    for (int k = 0; k < 3; ++k) channels[i].weights[k] = static_cast<float>(kFromBgr[plane][k]);
    vertical |= 1u << (frequency / 8);
    horizontal[frequency / 8] |= 1u << (frequency % 8);
  }
}

void block_dct(const Images& images, const Selection& selection, float* out, const Kernel& kernel) {
  if (images.height < 8 || images.width < 8 || images.height % 8 || images.width % 8) {
    throw std::invalid_argument("expected sides that are multiples of 8");
  }
  if (images.planes != 1 && images.planes != 3) {
    throw std::invalid_argument("expected 1 or 3 planes");
  }
  if (images.count == 0) return;
  if (images.has_packed_rows()) {
    kernel.transform(images, selection, out);
  } else {
    transform_scattered(images, selection, out, kernel);
  }
}

}  // namespace gazesdk
