// Cuts a small patch from a large frame: colour conversion, shrinking and warping in one call.
#pragma once

#include <complex>

#include "kernels.h"

namespace gazesdk {

constexpr int kMaxGridSide = 16;

// Grey or BGR, with packed rows.
struct Patch {
  std::uint8_t* pixels;
  std::ptrdiff_t height, width, planes, row_stride;
};

// Where in the frame a square grid over the patch lies, from corner pixel to corner pixel: rows
// of homogeneous (x, y, w). Between its points these are linear, so four give a homography.
struct Grid {
  const double* points;
  int side;
};

// Past the frame its edge repeats. Throws std::invalid_argument.
void warp(const Images& frame, const Grid& grid, const Patch& patch, const Kernel& kernel);

// The same, for a patch whose middle and whose steps right and down are given as x + iy.
void warp_affine(const Images& frame, std::complex<double> middle_px, std::complex<double> right_px,
                 std::complex<double> down_px, const Patch& patch, const Kernel& kernel);

// The part of one axis of the frame that a patch needs, in cells of `WarpPlan::shrink` pixels.
struct Span {
  std::ptrdiff_t first, cells;
};

// A kernel averages each cell into `level`, and then samples that bilinearly.
struct WarpPlan {
  Images frame;
  bool packed_rows;
  Patch patch;
  std::ptrdiff_t shrink;
  Span across, down;
  int grid_side;
  float grid[kMaxGridSide * kMaxGridSide][3];  // in the level's pixels
  // Scratch. Every row has room for kRowSlack more cells, so that loops can run in whole vectors.
  static constexpr std::ptrdiff_t kRowSlack = 32;
  std::uint8_t* level;
  std::ptrdiff_t level_row_stride, level_plane_stride;
  std::uint16_t *row_sums, *row_values;
  std::int32_t* taps;  // four rows of the patch
};

}  // namespace gazesdk
