// Points, directions and rotations, laid out as NumPy's float64 rows are.
#pragma once

#include <cmath>
#include <complex>

namespace gazesdk {

using Point = std::complex<double>;  // x + iy

struct Vector {
  double x, y, z;

  Vector operator+(const Vector& other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(const Vector& other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  double dot(const Vector& other) const { return x * other.x + y * other.y + z * other.z; }
  Vector cross(const Vector& other) const {
    return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x};
  }
  double length() const { return std::sqrt(dot(*this)); }
  Vector unit() const { return *this * (1 / length()); }
};

struct Matrix {
  Vector rows[3];

  Vector operator*(const Vector& v) const {
    return {rows[0].dot(v), rows[1].dot(v), rows[2].dot(v)};
  }
  Matrix transposed() const {
    const auto& [a, b, c] = rows;
    return {{{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}}};
  }
};

}  // namespace gazesdk
