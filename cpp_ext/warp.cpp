#include "warp.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace gazesdk {
namespace {

// A bilinear warp that steps further than this between samples starts to alias.
constexpr double kMaxStep = 1.5;
constexpr std::ptrdiff_t kMaxShrink = 1024, kMaxFrameSide = 32768;

// NaN gives `low`.
double bounded(double value, double low, double high) {
  return value > low ? (value < high ? value : high) : low;
}

// Centred on what it covers, so that a mirrored frame gives the mirrored patch, and samples that
// are whole cells apart fall on the cells, with no further blur.
Span covering(double low, double high, std::ptrdiff_t length, std::ptrdiff_t shrink) {
  low = bounded(low, 0, length - 1.0);
  high = bounded(high, low, length - 1.0);
  const double cells = std::ceil((high - low) / shrink - 1e-6) + 3;
  const double first = (low + high + 1 - cells * shrink) / 2;
  return {std::lround(first), static_cast<std::ptrdiff_t>(cells)};
}

template <class Value>
Value* scratch(std::vector<Value>& memory, std::ptrdiff_t size) {
  if (memory.size() < static_cast<std::size_t>(size)) memory.resize(size);
  return memory.data();
}

bool is_usable(std::ptrdiff_t height, std::ptrdiff_t width, std::ptrdiff_t planes,
               std::ptrdiff_t least, std::ptrdiff_t most) {
  return std::min(height, width) >= least && std::max(height, width) <= most &&
         (planes == 1 || planes == 3);
}

}  // namespace

void warp(const Images& frame, const Grid& grid, const Patch& patch, const Kernel& kernel) {
  if (!is_usable(frame.height, frame.width, frame.planes, 1, kMaxFrameSide) ||
      !is_usable(patch.height, patch.width, patch.planes, 1, kMaxFrameSide) || grid.side < 2 ||
      grid.side > kMaxGridSide) {
    throw std::invalid_argument("the frame, the patch or the grid has an unusable shape");
  }
  const int points = grid.side * grid.side;
  const auto at = [&](int point, int axis) {
    return grid.points[3 * point + axis] / grid.points[3 * point + 2];
  };
  const auto distance = [&](int a, int b) {
    return std::hypot(at(a, 0) - at(b, 0), at(a, 1) - at(b, 1));
  };
  const double step = (distance(0, points - 1) + distance(grid.side - 1, points - grid.side)) /
                      (2 * std::hypot(patch.width - 1.0, patch.height - 1.0));

  WarpPlan plan;
  plan.frame = frame;
  plan.packed_rows = frame.has_packed_rows();
  plan.patch = patch;
  plan.shrink = static_cast<std::ptrdiff_t>(bounded(std::ceil(step / kMaxStep), 1, kMaxShrink));
  plan.grid_side = grid.side;
  for (int axis = 0; axis < 2; ++axis) {
    double low = at(0, axis), high = low;
    for (int point = 1; point < points; ++point) {
      low = std::min(low, at(point, axis));
      high = std::max(high, at(point, axis));
    }
    const Span span = covering(low, high, axis ? frame.height : frame.width, plan.shrink);
    (axis ? plan.down : plan.across) = span;
    const double origin = span.first + (plan.shrink - 1) / 2.0;
    for (int point = 0; point < points; ++point) {
      const double* place = grid.points + 3 * point;
      const double level = (place[axis] - origin * place[2]) / plan.shrink;
      plan.grid[point][axis] = static_cast<float>(bounded(level, -1e30, 1e30));
      plan.grid[point][2] = static_cast<float>(bounded(place[2], -1e30, 1e30));
    }
  }

  thread_local std::vector<std::uint8_t> level;
  thread_local std::vector<std::uint16_t> sums, values;
  thread_local std::vector<std::int32_t> taps;
  plan.level_row_stride = plan.across.cells + WarpPlan::kRowSlack;
  plan.level_plane_stride = plan.level_row_stride * (plan.down.cells + 1);
  plan.level = scratch(level, plan.level_plane_stride * patch.planes);
  plan.row_sums = scratch(sums, plan.level_row_stride * plan.shrink * frame.planes);
  plan.row_values = scratch(values, plan.level_row_stride * plan.shrink);
  plan.taps = scratch(taps, 4 * (patch.width + WarpPlan::kRowSlack));
  kernel.resample(plan);
}

void warp_affine(const Images& frame, std::complex<double> middle_px, std::complex<double> right_px,
                 std::complex<double> down_px, const Patch& patch, const Kernel& kernel) {
  double points[4][3];
  for (int corner = 0; corner < 4; ++corner) {
    const auto at_px = middle_px + right_px * ((corner % 2 - 0.5) * (patch.width - 1)) +
                       down_px * ((corner / 2 - 0.5) * (patch.height - 1));
    points[corner][0] = at_px.real();
    points[corner][1] = at_px.imag();
    points[corner][2] = 1;
  }
  warp(frame, {points[0], 2}, patch, kernel);
}

}  // namespace gazesdk
