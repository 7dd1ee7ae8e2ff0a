// The inner loops, compiled once for each instruction set and chosen at run time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gazesdk {

// A batch of grey or BGR images. Strides are in bytes, of any sign.
struct Images {
  const std::uint8_t* pixels;
  std::ptrdiff_t count, height, width, planes;
  std::ptrdiff_t image_stride, row_stride, pixel_stride, plane_stride;

  bool has_packed_rows() const {
    return pixel_stride == planes && (planes == 1 || plane_stride == 1);
  }
};

struct Selection;
struct WarpPlan;

// Transforms images that are not empty and whose rows are packed.
using Transform = void(const Images&, const Selection&, float* out);
using Resample = void(const WarpPlan&);

struct Kernel {
  const char* name;
  Transform* transform;
  Resample* resample;
};

// The kernels that this CPU can run, fastest first. A null name ends the list.
const Kernel* supported_kernels();

}  // namespace gazesdk
