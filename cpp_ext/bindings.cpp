// The module gazesdk.preprocess._dct. Its checks keep memory safe; dct.py words them for users.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "block_dct.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace gazesdk {
namespace {

using Pixels = nb::ndarray<const std::uint8_t, nb::ndim<4>, nb::device::cpu>;
using Coefficients = nb::ndarray<float, nb::ndim<4>, nb::c_contig, nb::device::cpu>;

// Below this many pixels the transform is quicker than taking the GIL back from another thread.
constexpr std::size_t kPixelsWorthTheGil = 32768;

std::size_t kernel_count() {
  std::size_t count = 0;
  while (supported_kernels()[count].name) ++count;
  return count;
}

void transform(const Selection& selection, Pixels pixels, Coefficients out, std::size_t kernel) {
  const std::int64_t *shape = pixels.shape_ptr(), *strides = pixels.stride_ptr();
  if (out.shape(0) != pixels.shape(0) || out.shape(1) != std::size_t(selection.size) ||
      out.shape(2) != pixels.shape(1) / 8 || out.shape(3) != pixels.shape(2) / 8) {
    throw std::invalid_argument("out has the wrong shape");
  }
  if (kernel >= kernel_count()) throw std::invalid_argument("no such kernel");
  const auto at = [](const std::int64_t* values, int axis) { return std::ptrdiff_t(values[axis]); };
  const Images images{pixels.data(),  at(shape, 0),   at(shape, 1),   at(shape, 2),  at(shape, 3),
                      at(strides, 0), at(strides, 1), at(strides, 2), at(strides, 3)};
  const auto run = [&] { block_dct(images, selection, out.data(), supported_kernels()[kernel]); };
  if (pixels.size() < kPixelsWorthTheGil) return run();
  nb::gil_scoped_release released;
  run();
}

}  // namespace
}  // namespace gazesdk

NB_MODULE(_dct, module) {
  using namespace gazesdk;
  nb::list names;
  for (const Kernel* kernel = supported_kernels(); kernel->name; ++kernel) {
    names.append(kernel->name);
  }
  module.attr("KERNELS") = nb::tuple(names);

  nb::class_<Selection>(module, "Selection")
      .def("__init__",
           [](Selection* self, const std::vector<int>& indices) {
             new (self) Selection(indices.data(), indices.size());
           })
      .def_ro("size", &Selection::size)
      .def("transform", transform, "pixels"_a.noconvert(), "out"_a.noconvert(), "kernel"_a = 0);
}
