// NumPy arrays as the library's structs. Checks here keep memory safe; Python words them for users.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "faces.h"

namespace gazesdk {

namespace nb = nanobind;
using namespace nb::literals;

template <class Number, std::int64_t... kSides>
using Packed = nb::ndarray<const Number, nb::shape<kSides...>, nb::c_contig, nb::device::cpu>;
using Result = nb::ndarray<nb::numpy, double>;

template <class Struct>
constexpr std::size_t kNumbersIn = sizeof(Struct) / sizeof(double);

inline void require(bool shapes_agree) {
  if (!shapes_agree) throw std::invalid_argument("the shapes do not agree");
}

// A new array, and its memory as structs.
template <class Struct>
std::pair<Result, Struct*> new_result(std::initializer_list<std::size_t> shape) {
  std::size_t size = 1;
  for (std::size_t side : shape) size *= side;
  double* numbers = new double[size];
  const nb::capsule owner(numbers,
                          [](void* memory) noexcept { delete[] static_cast<double*>(memory); });
  return {Result(numbers, shape, owner), reinterpret_cast<Struct*>(numbers)};
}

// Rows that each begin with a `Place`.
inline std::vector<Place> places_in(const Packed<double, -1, -1>& rows) {
  require(rows.shape(1) >= kNumbersIn<Place>);
  std::vector<Place> places(rows.shape(0));
  for (std::size_t row = 0; row < places.size(); ++row) {
    const double* numbers = rows.data() + row * rows.shape(1);
    places[row] = {{numbers[0], numbers[1]}, {numbers[2], numbers[3]}};
  }
  return places;
}

void bind_pixels(nb::module_& module);

}  // namespace gazesdk
