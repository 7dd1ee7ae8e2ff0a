#include "geometry.h"

namespace gazesdk {

Vector direction(double pitch_rad, double yaw_rad) {
  const double level = std::cos(pitch_rad);
  return {-level * std::sin(yaw_rad), -std::sin(pitch_rad), -level * std::cos(yaw_rad)};
}

Matrix view_rotation(const Vector& forward, const Vector& across) {
  const Vector ahead = forward.unit(), down = ahead.cross(across).unit();
  return {{down.cross(ahead), down, ahead}};
}

Matrix head_rotation(double pitch_rad, double yaw_rad, double roll_rad) {
  const Vector back = direction(pitch_rad, yaw_rad) * -1;
  const Vector right{std::cos(yaw_rad), 0, -std::sin(yaw_rad)}, down = back.cross(right);
  const double cos = std::cos(roll_rad), sin = std::sin(roll_rad);
  return Matrix{{right * cos + down * sin, down * cos - right * sin, back}}.transposed();
}

// The follower reads a head's rotation relative to the line of sight, so the camera only has to say
// where that line points and how large a pixel is there. A lens stretches the picture along and
// across its radius, which turns nothing, so this holds at the edge of a wide-angle frame too.
HeadPose head_pose(const Sighting& sighting, const Vector* steps) {
  const Vector& sight = steps[0];
  const double length = sight.length();
  const double pixel_area = std::abs((steps[1] - sight).cross(steps[2] - sight).z);
  const double depth_mm = std::sqrt(length / pixel_area) / std::abs(sighting.place.axis);

  // Quaternions, each written as two complex numbers: w + iz and x + iy.
  const Point i(0, 1);
  const Point roll =
      std::exp(i * std::arg(sighting.place.axis) / 2.0) / std::sqrt(2 * length * (length + 1));
  const Point view_wz = (length + 1) * roll, view_xy = Point(-sight.y, sight.x) * std::conj(roll);
  const double half_rad = std::abs(sighting.turn_rad) / 2, turn_w = std::cos(half_rad);
  const Point turn_xy = -i * std::sin(half_rad) * std::exp(i * std::arg(sighting.turn_rad));
  const Point wz = view_wz * turn_w - view_xy * std::conj(turn_xy);
  const Point xy = view_wz * turn_xy + view_xy * turn_w;

  const Point across = wz * wz + xy * xy, down = i * (wz * wz - xy * xy);
  const Point back = -2.0 * i * wz * xy, bottom_row = 2.0 * i * std::conj(wz) * xy;
  return {{{{across.real(), down.real(), back.real()},
            {across.imag(), down.imag(), back.imag()},
            {bottom_row.real(), bottom_row.imag(), std::norm(wz) - std::norm(xy)}}},
          sight * depth_mm};
}

VirtualCamera::VirtualCamera(const HeadPose& pose, const Normalisation& normalisation) {
  const Vector centre_mm = pose.position_mm + pose.rotation * normalisation.centre_mm;
  const Vector right{1, 0, 0};
  rotation = view_rotation(centre_mm, normalisation.levelled ? pose.rotation * right : right);
  scales = {1, 1, normalisation.distance_mm / centre_mm.length()};
}

Vector VirtualCamera::on_plane(const Vector& ray) const {
  const Vector turned = rotation * ray;
  return Vector{turned.x, turned.y, 0} * (1 / (turned.z * scales.z));
}

Vector VirtualCamera::real_ray(const Vector& virtual_ray) const {
  return rotation.transposed() * Vector{virtual_ray.x, virtual_ray.y, virtual_ray.z / scales.z};
}

}  // namespace gazesdk
