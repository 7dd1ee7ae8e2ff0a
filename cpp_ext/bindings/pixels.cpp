// The functions of gazesdk._native that read pictures.
#include <optional>

#include "arrays.h"
#include "block_dct.h"
#include "warp.h"

namespace gazesdk {
namespace {

using Pixels = nb::ndarray<const std::uint8_t, nb::ndim<4>, nb::device::cpu>;
using Coefficients = nb::ndarray<float, nb::ndim<4>, nb::c_contig, nb::device::cpu>;
using Frame = nb::ndarray<const std::uint8_t, nb::device::cpu>;
using Grids = Packed<double, -1, -1, -1, 3>;
using Picture = nb::ndarray<std::uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Crops = nb::ndarray<std::uint8_t, nb::shape<-1, 1, -1, -1>, nb::c_contig, nb::device::cpu>;
using Patches = nb::ndarray<std::uint8_t, nb::ndim<5>, nb::c_contig, nb::device::cpu>;

// Less work than this is quicker than taking the GIL back from another thread.
constexpr std::size_t kPixelsWorthTheGil = 32768, kCropsWorthTheGil = 3;

const Kernel& kernel_at(std::size_t index) {
  for (const Kernel* kernel = supported_kernels(); kernel->name; ++kernel) {
    if (index-- == 0) return *kernel;
  }
  throw std::invalid_argument("no such kernel");
}

void transform(const Selection& selection, Pixels pixels, Coefficients out, std::size_t kernel) {
  const std::int64_t *shape = pixels.shape_ptr(), *strides = pixels.stride_ptr();
  if (out.shape(0) != pixels.shape(0) || out.shape(1) != std::size_t(selection.size) ||
      out.shape(2) != pixels.shape(1) / 8 || out.shape(3) != pixels.shape(2) / 8) {
    throw std::invalid_argument("out has the wrong shape");
  }
  const auto at = [](const std::int64_t* values, int axis) { return std::ptrdiff_t(values[axis]); };
  const Images images{pixels.data(),  at(shape, 0),   at(shape, 1),   at(shape, 2),  at(shape, 3),
                      at(strides, 0), at(strides, 1), at(strides, 2), at(strides, 3)};
  const auto run = [&] { block_dct(images, selection, out.data(), kernel_at(kernel)); };
  if (pixels.size() < kPixelsWorthTheGil) return run();
  nb::gil_scoped_release released;
  run();
}

Images frame_in(const Frame& image) {
  const bool colour = image.ndim() == 3;
  require(colour || image.ndim() == 2);
  const std::int64_t *shape = image.shape_ptr(), *strides = image.stride_ptr();
  return {image.data(),           1, shape[0],   shape[1],
          colour ? shape[2] : 1,  0, strides[0], strides[1],
          colour ? strides[2] : 0};
}

void cut_patches(Frame image, Grids grids, const std::vector<Patches>& outs, std::size_t kernel) {
  const int side = static_cast<int>(std::lround(std::sqrt(grids.shape(2))));
  std::size_t views = 0;
  for (const Patches& out : outs) {
    views += out.shape(1);
    require(out.shape(0) == grids.shape(0));
  }
  require(views == grids.shape(1) && std::size_t(side) * side == grids.shape(2));
  const Images frame = frame_in(image);
  const Kernel& chosen = kernel_at(kernel);
  nb::gil_scoped_release released;
  Grid grid{grids.data(), side};
  for (std::size_t face = 0; face < grids.shape(0); ++face) {
    for (const Patches& out : outs) {
      const std::int64_t* size = out.shape_ptr() + 2;
      for (std::size_t view = 0; view < out.shape(1); ++view, grid.points += 3 * side * side) {
        const std::size_t start = (face * out.shape(1) + view) * size[0] * size[1] * size[2];
        warp(frame, grid, {out.data() + start, size[0], size[1], size[2], size[1] * size[2]},
             chosen);
      }
    }
  }
}

void cut_crops(Frame image, Packed<double, -1, -1> rows, double mm_per_px, Crops out) {
  const Images frame = frame_in(image);
  const std::vector<Place> places = places_in(rows);
  require(out.shape(0) == places.size());
  const std::int64_t height = out.shape(2), width = out.shape(3);
  std::optional<nb::gil_scoped_release> released;
  if (places.size() >= kCropsWorthTheGil) released.emplace();
  for (std::size_t k = 0; k < places.size(); ++k) {
    const Point step_px = places[k].axis * mm_per_px;
    const Patch crop{out.data() + k * height * width, height, width, 1, width};
    warp_affine(frame, places[k].centre_px, step_px, step_px * Point(0, 1), crop, kernel_at(0));
  }
}

void shrink(Frame image, Packed<std::int64_t, -1, 4> parts, Picture out) {
  Images source = frame_in(image);
  const std::int64_t rows = out.shape(0), columns = out.shape(1);
  nb::gil_scoped_release released;
  for (std::size_t k = 0; k < parts.shape(0); ++k) {
    const std::int64_t left = parts(k, 0), top = parts(k, 1), width = parts(k, 2),
                       height = parts(k, 3);
    require(left >= 0 && top >= 0 && width <= columns - left && height <= rows - top && width > 0 &&
            height > 0);
    const Patch part{out.data() + top * columns + left, height, width, 1, columns};
    const Point middle_px((source.width - 1) / 2.0, (source.height - 1) / 2.0);
    warp_affine(source, middle_px, {1.0 * source.width / width, 0},
                {0, 1.0 * source.height / height}, part, kernel_at(0));
    source = {part.pixels, 1, height, width, 1, 0, columns, 1, 0};
  }
}

}  // namespace

void bind_pixels(nb::module_& module) {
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
  module.def("cut_patches", cut_patches, "image"_a.noconvert(), "grids"_a, "outs"_a.noconvert(),
             "kernel"_a = 0);
  module.def("cut_crops", cut_crops, nb::arg().noconvert(), nb::arg(), nb::arg(),
             nb::arg().noconvert());
  module.def("shrink", shrink, nb::arg().noconvert(), nb::arg(), nb::arg().noconvert());
}

}  // namespace gazesdk
