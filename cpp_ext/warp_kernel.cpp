// The warp's loops, plain enough for the compiler to vectorise. The build compiles them for each
// instruction set under the name RESAMPLE. They use no library templates, of which the linker
// could keep one instruction set's copy for all.
#include <cstring>

#include "warp.h"

namespace gazesdk {
namespace {

using Index = std::ptrdiff_t;
using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

// Taller cells are read in two rows, so that the cost hardly grows with the face.
constexpr Index kMaxWholeCell = 4;
constexpr Index kCellRowsAhead = 2;
constexpr int kValueBits = 6;  // what 16 bits have left beside four rows of 8 bits

Index clamped(Index value, Index low, Index high) {
  return value < low ? low : value > high ? high : value;
}

Index in_whole_vectors(Index count) {
  return (count + WarpPlan::kRowSlack - 1) / WarpPlan::kRowSlack * WarpPlan::kRowSlack;
}

template <int kRows>
void add_packed(const uint8_t* const* rows, Index count, uint16_t* __restrict sums) {
  const uint8_t *a = rows[0], *b = rows[1 % kRows], *c = rows[2 % kRows], *d = rows[3 % kRows];
  const auto add = [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      sums[i] = a[i] + (kRows > 1 ? b[i] : 0) + (kRows > 2 ? c[i] : 0) + (kRows > 3 ? d[i] : 0);
    }
  };
  constexpr Index kBlock = 64;
  if (count < kBlock) return add(0, count);
  add(0, count / kBlock * kBlock);
  add(count - kBlock, count);  // overlapping is faster than a scalar tail
}

// Adds up the frame's rows of one row of cells, into `row_sums`.
template <int kRows>
void sum_rows(const WarpPlan& plan, Index cell_row) {
  const Images& frame = plan.frame;
  const Index planes = frame.planes, left = plan.across.first;
  const Index width = plan.across.cells * plan.shrink;
  const Index first = clamped(-left, 0, width), last = clamped(frame.width - left, 0, width);
  const uint8_t* rows[kRows];
  for (int k = 0; k < kRows; ++k) {
    const Index from_edge = (2 * (k < kRows - 1 - k ? k : kRows - 1 - k) + 1) * plan.shrink;
    const Index offset = from_edge / (2 * kRows);
    const Index y = plan.down.first + cell_row * plan.shrink +
                    (2 * k < kRows ? offset : plan.shrink - 1 - offset);
    rows[k] = frame.pixels + clamped(y, 0, frame.height - 1) * frame.row_stride +
              (left + first) * frame.pixel_stride;
  }
  uint16_t* sums = plan.row_sums;
  if (plan.packed_rows) {
#ifdef __GNUC__
    // A fresh frame is in no cache, and the CPU does not guess a jump to another row.
    for (const uint8_t* row : rows) {
      const auto ahead =
          reinterpret_cast<std::uintptr_t>(row) + kCellRowsAhead * plan.shrink * frame.row_stride;
      for (Index i = 0; i < (last - first) * planes; i += 64) {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + i));
      }
    }
#endif
    add_packed<kRows>(rows, (last - first) * planes, sums + first * planes);
  } else {
    for (Index i = 0; i < (last - first) * planes; ++i) {
      const Index at = i / planes * frame.pixel_stride + i % planes * frame.plane_stride;
      sums[first * planes + i] = 0;
      for (const uint8_t* row : rows) sums[first * planes + i] += row[at];
    }
  }
  for (Index i = first * planes; i-- > 0;) sums[i] = sums[i + planes];
  for (Index i = last * planes; i < width * planes; ++i) sums[i] = sums[i - planes];
}

uint16_t weighted(uint16_t sum, uint16_t weight) {
  return static_cast<uint16_t>(uint32_t{static_cast<uint16_t>(sum << kValueBits)} * weight >> 16);
}

// One plane of the patch, or its luma, from `row_sums` into `row_values`.
void pick_plane(const WarpPlan& plan, Index plane) {
  const uint16_t* __restrict sums = plan.row_sums;
  uint16_t* __restrict values = plan.row_values;
  const Index count = in_whole_vectors(plan.across.cells * plan.shrink);
  if (plan.frame.planes == 1) {
    for (Index x = 0; x < count; ++x) values[x] = sums[x] << kValueBits;
  } else if (plan.patch.planes == 3) {
    for (Index x = 0; x < count; ++x) values[x] = sums[3 * x + plane] << kValueBits;
  } else {
    for (Index x = 0; x < count; ++x) {  // 0.114, 0.587 and 0.299
      values[x] = weighted(sums[3 * x], 7471) + weighted(sums[3 * x + 1], 38470) +
                  weighted(sums[3 * x + 2], 19595);
    }
  }
}

// `kShrink` is 0 where it is known only at run time.
template <int kShrink>
void fill_level(const WarpPlan& plan) {
  constexpr int kRows = kShrink && kShrink <= kMaxWholeCell ? kShrink : 2;
  const Index shrink = kShrink ? kShrink : plan.shrink;
  const Index cells = kShrink ? in_whole_vectors(plan.across.cells) : plan.across.cells;
  const float gain = 1.0f / (kRows * shrink << kValueBits);
  for (Index y = 0; y < plan.down.cells; ++y) {
    sum_rows<kRows>(plan, y);
    for (Index plane = 0; plane < plan.patch.planes; ++plane) {
      pick_plane(plan, plane);
      const uint16_t* __restrict values = plan.row_values;
      uint8_t* __restrict out =
          plan.level + plane * plan.level_plane_stride + y * plan.level_row_stride;
      for (Index x = 0; x < cells; ++x) {
        int sum = 0;
        for (Index k = 0; k < shrink; ++k) sum += values[x * shrink + k];
        out[x] = static_cast<uint8_t>(static_cast<int>(sum * gain + 0.5f));
      }
    }
  }
}

// The level's pixel above and left of each of a row's samples, and 256ths of the way to the next.
struct Taps {
  int* __restrict offsets, * __restrict rights, * __restrict downs;
};

void place_taps(const WarpPlan& plan, int row, Taps taps) {
  const int spans = plan.grid_side - 1, last = static_cast<int>(plan.patch.width) - 1;
  const int stride = static_cast<int>(plan.level_row_stride);
  const float most_x = plan.across.cells - 1.0f, most_y = plan.down.cells - 1.0f;
  const float grid_y =
      static_cast<float>(row * spans) / clamped(plan.patch.height - 1, 1, INT32_MAX);
  const int above = static_cast<int>(clamped(static_cast<int>(grid_y), 0, spans - 1));
  const auto point = [&](int column, int axis) {
    const auto* upper = plan.grid + above * plan.grid_side + column;
    return upper[0][axis] + (grid_y - above) * (upper[plan.grid_side][axis] - upper[0][axis]);
  };
  const float spans_a_pixel = static_cast<float>(spans) / (last ? last : 1);
  for (int span = 0; span < spans; ++span) {
    const float x0 = point(span, 0), dx = point(span + 1, 0) - x0;
    const float y0 = point(span, 1), dy = point(span + 1, 1) - y0;
    const float w0 = point(span, 2), dw = point(span + 1, 2) - w0;
    // Running past the span is harmless: the next one writes over it.
    const int first = (span * last + spans - 1) / spans;
    const int end = first + (((span + 1) * last / spans - first) | 15) + 1;
    for (int i = first; i < end; ++i) {
      const float along = i * spans_a_pixel - span, scale = 1 / (w0 + along * dw);
      float x = (x0 + along * dx) * scale, y = (y0 + along * dy) * scale;
      x = x > 0 ? x : 0;  // NaN too
      y = y > 0 ? y : 0;
      const int fixed_x = static_cast<int>((x < most_x ? x : most_x) * 256 + 0.5f);
      const int fixed_y = static_cast<int>((y < most_y ? y : most_y) * 256 + 0.5f);
      taps.offsets[i] = (fixed_y >> 8) * stride + (fixed_x >> 8);
      taps.rights[i] = fixed_x & 255;
      taps.downs[i] = fixed_y & 255;
    }
  }
}

template <int kPlanes>
void sample_row(Taps taps, const uint8_t* level, Index stride, Index width, int* __restrict squares,
                uint8_t* __restrict out) {
  for (Index x = 0; x < width; ++x) {
    auto* pairs = reinterpret_cast<uint8_t*>(squares + x);
    std::memcpy(pairs, level + taps.offsets[x], 2);
    std::memcpy(pairs + 2, level + taps.offsets[x] + stride, 2);
  }
  for (Index x = 0; x < width; ++x) {
    const uint32_t square = squares[x];  // little-endian
    const uint32_t right = taps.rights[x], down = taps.downs[x];
    // Both rows at once, in the two halves.
    const uint32_t rows = (square & 0xFF00FF) * (256 - right) + (square >> 8 & 0xFF00FF) * right;
    out[kPlanes * x] =
        static_cast<uint8_t>(((rows & 0xFFFF) * (256 - down) + (rows >> 16) * down + 32768) >> 16);
  }
}

}  // namespace

void RESAMPLE(const WarpPlan& plan) {
  constexpr Resample* kFills[] = {fill_level<0>, fill_level<1>, fill_level<2>,
                                  fill_level<3>, fill_level<4>, fill_level<5>,
                                  fill_level<6>, fill_level<7>, fill_level<8>};
  kFills[plan.shrink <= 8 ? plan.shrink : 0](plan);
  const Index width = plan.patch.width, room = width + WarpPlan::kRowSlack;
  const Taps taps{plan.taps, plan.taps + room, plan.taps + 2 * room};
  const auto sample = plan.patch.planes == 1 ? sample_row<1> : sample_row<3>;
  for (int y = 0; y < plan.patch.height; ++y) {
    place_taps(plan, y, taps);
    for (Index plane = 0; plane < plan.patch.planes; ++plane) {
      sample(taps, plan.level + plane * plan.level_plane_stride, plan.level_row_stride, width,
             plan.taps + 3 * room, plan.patch.pixels + y * plan.patch.row_stride + plane);
    }
  }
}

}  // namespace gazesdk
