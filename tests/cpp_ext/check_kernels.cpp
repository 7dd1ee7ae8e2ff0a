// Runs every kernel on seeded random views, and prints its largest error against the DCT's
// definition and its largest difference from the plain warp. Buffers have no slack, so a sanitizer
// sees any read or write past them.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "block_dct.h"
#include "warp.h"

namespace gazesdk {
Transform transform_wide;
Resample resample_wide;
}  // namespace gazesdk

using namespace gazesdk;

namespace {

std::mt19937 generator(0);

int between(int low, int high) { return low + generator() % (high - low + 1); }

struct Case {
  std::vector<std::uint8_t> memory;
  Images images;
  std::vector<int> indices;
};

Case random_case() {
  Case drawn;
  const std::ptrdiff_t sizes[4] = {between(0, 1) ? 3 : 1, 8 * between(1, 18), 8 * between(1, 3),
                                   between(1, 2)};
  const bool packed_rows = between(0, 3);
  std::ptrdiff_t strides[4], span = 1, start = 0;
  for (int axis = 0; axis < 4; ++axis) {
    const bool free = axis > 1 || !packed_rows;
    strides[axis] = span + (free ? between(0, 1) * between(1, 5) : 0);
    span += strides[axis] * (sizes[axis] - 1);
    if (free && between(0, 1)) {
      start += strides[axis] * (sizes[axis] - 1);
      strides[axis] = -strides[axis];
    }
  }
  drawn.memory.resize(span);
  const bool black_and_white = between(0, 1);
  for (auto& byte : drawn.memory) byte = black_and_white ? 255 * between(0, 1) : between(0, 255);
  drawn.images = {drawn.memory.data() + start,
                  sizes[3],
                  sizes[2],
                  sizes[1],
                  sizes[0],
                  strides[3],
                  strides[2],
                  strides[1],
                  strides[0]};
  drawn.indices.resize(between(0, 19) ? between(1, 12) : kMaxChannels);
  for (int& index : drawn.indices) index = between(0, kMaxChannels - 1);
  return drawn;
}

double plane_value(const Images& images, const std::uint8_t* pixel, int plane) {
  const std::ptrdiff_t step = images.planes == 3 ? images.plane_stride : 0;
  const double blue = pixel[0], green = pixel[step], red = pixel[2 * step];
  const double luma = 0.299 * red + 0.587 * green + 0.114 * blue;
  return plane == 0 ? luma : plane == 1 ? 0.564 * (blue - luma) + 128 : 0.713 * (red - luma) + 128;
}

std::vector<double> by_definition(const Case& drawn) {
  double basis[8][8];
  for (int k = 0; k < 64; ++k) {
    basis[k / 8][k % 8] = std::cos((k % 8 + 0.5) * (k / 8) * M_PI / 8) / std::sqrt(k < 8 ? 8 : 4);
  }
  const Images& images = drawn.images;
  std::vector<double> expected;
  for (int image = 0; image < images.count; ++image) {
    for (int index : drawn.indices) {
      for (int top = 0; top < images.height; top += 8) {
        for (int left = 0; left < images.width; left += 8) {
          double sum = 0;
          for (int k = 0; k < 64; ++k) {
            const std::uint8_t* pixel = images.pixels + image * images.image_stride +
                                        (top + k / 8) * images.row_stride +
                                        (left + k % 8) * images.pixel_stride;
            sum += plane_value(images, pixel, index / 64) * basis[index / 8 % 8][k / 8] *
                   basis[index % 8][k % 8];
          }
          expected.push_back(sum);
        }
      }
    }
  }
  return expected;
}

// A turned and scaled square, or, if `wild`, numbers that no camera gives.
std::vector<double> random_grid(int side, bool wild) {
  const double oddities[] = {NAN, INFINITY, -INFINITY, 0, 1e300, -1e9, 1e-300, 3, 40};
  const double scale = between(1, 200), across = std::cos(scale), down = std::sin(scale);
  const double left = between(-40, 150), top = between(-20, 40);
  std::vector<double> points;
  for (int k = 0; k < side * side; ++k) {
    const double x = scale * (k % side) / (side - 1), y = scale * (k / side) / (side - 1);
    points.insert(points.end(), {left + across * x - down * y, top + down * x + across * y, 1});
  }
  for (int k = wild ? between(1, 4) : 0; k > 0; --k) {
    points[between(0, points.size() - 1)] = oddities[between(0, 8)];
  }
  return points;
}

void compare_warps(const Images& frame, const std::vector<Kernel>& kernels,
                   std::vector<int>& worst) {
  const int side = between(0, 1) ? 2 : between(3, kMaxGridSide);
  const bool wild = !between(0, 2);
  const std::vector<double> points = random_grid(side, wild);
  const int height = between(1, 20), width = between(1, 70), planes = between(0, 1) ? 3 : 1;
  std::vector<std::uint8_t> plain(height * width * planes), out(plain.size());
  warp(frame, {points.data(), side}, {plain.data(), height, width, planes, width * planes},
       kernels.back());
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    warp(frame, {points.data(), side}, {out.data(), height, width, planes, width * planes},
         kernels[k]);
    for (std::size_t i = 0; i < out.size() && !wild; ++i) {
      worst[k] = std::max(worst[k], std::abs(out[i] - plain[i]));
    }
  }
}

}  // namespace

int main() {
  std::vector<Kernel> kernels{{"wide", transform_wide, resample_wide}};
  for (const Kernel* kernel = supported_kernels(); kernel->name; ++kernel) {
    kernels.push_back(*kernel);
  }
  std::vector<double> worst(kernels.size());
  std::vector<int> worst_levels(kernels.size());
  for (int trial = 0; trial < 300; ++trial) {
    const Case drawn = random_case();
    for (int k = 0; k < 5; ++k) compare_warps(drawn.images, kernels, worst_levels);
    const Selection selection(drawn.indices.data(), drawn.indices.size());
    const std::vector<double> expected = by_definition(drawn);
    for (std::size_t k = 0; k < kernels.size(); ++k) {
      std::vector<float> out(expected.size(), NAN);
      block_dct(drawn.images, selection, out.data(), kernels[k]);
      for (std::size_t i = 0; i < out.size(); ++i) {
        const double error = std::abs(out[i] - expected[i]);
        worst[k] = std::max(worst[k], std::isnan(error) ? INFINITY : error);
      }
    }
  }
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    std::printf("%s %g %d\n", kernels[k].name, worst[k], worst_levels[k]);
  }
}
