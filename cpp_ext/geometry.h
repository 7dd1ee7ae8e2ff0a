// Heads and virtual cameras in the camera's frame: x right, y down, z forward.
#pragma once

#include "faces.h"
#include "vectors.h"

namespace gazesdk {

Vector direction(double pitch_rad, double yaw_rad);

// Rows right, down and forward, level with `across` (Zhang, Sugano and Bulling 2018).
Matrix view_rotation(const Vector& forward, const Vector& across);

// Head axes to camera axes. Roll is positive clockwise in the picture.
Matrix head_rotation(double pitch_rad, double yaw_rad, double roll_rad);

struct HeadPose {
  Matrix rotation;
  Vector position_mm;
};

// `steps` are the rays through `Sighting::steps_px`, with z = 1.
HeadPose head_pose(const Sighting& sighting, const Vector* steps);

struct Normalisation {
  Vector centre_mm;
  double distance_mm;
  bool levelled;
};

struct VirtualCamera {
  Matrix rotation;  // real camera axes to virtual ones
  Vector scales;    // 1, 1, and the virtual distance over the real one

  VirtualCamera(const HeadPose& pose, const Normalisation& normalisation);
  // Where a real ray meets the virtual image plane, from its centre; z is 0.
  Vector on_plane(const Vector& ray) const;
  Vector real_ray(const Vector& virtual_ray) const;
};

}  // namespace gazesdk
