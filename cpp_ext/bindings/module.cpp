// The module gazesdk._native, and its functions on small tables. `_native.pyi` has their shapes.
#include "arrays.h"
#include "geometry.h"
#include "smoother.h"

namespace gazesdk {
namespace {

using Rows = Packed<double, -1, -1>;
using Vectors = Packed<double, -1, 3>;
using Triple = std::tuple<double, double, double>;

template <class Struct, class Array>
const Struct* structs_in(const Array& array) {
  return reinterpret_cast<const Struct*>(array.data());
}

Result proposals(Packed<float, 1, 5, -1, -1> cells, Packed<double, -1, 4> levels,
                 double min_logit) {
  require(levels.shape(0) > 0);
  const auto found = read_cells(cells.data(), cells.shape(2), cells.shape(3),
                                structs_in<Level>(levels), levels.shape(0), min_logit);
  auto [result, out] = new_result<Proposal>({found.size(), kNumbersIn<Proposal>});
  for (const Proposal& proposal : found) *out++ = proposal;
  return result;
}

Result sightings(Rows crops, Packed<float, -1, 7, 2> geometry, Packed<float, -1> scores) {
  const auto places = places_in(crops);
  require(geometry.shape(0) == places.size() && scores.shape(0) == places.size());
  auto [result, out] = new_result<Sighting>({places.size(), kNumbersIn<Sighting>});
  for (std::size_t k = 0; k < places.size(); ++k) {
    out[k] = read_answer(places[k], geometry.data() + 14 * k, scores.data()[k]);
  }
  return result;
}

std::tuple<Result, Result, Result> head_poses(Packed<double, -1, kNumbersIn<Sighting>> seen,
                                              Packed<double, -1, kLandmarks + 3, 3> rays) {
  const std::size_t count = seen.shape(0);
  require(rays.shape(0) == count);
  auto [rotations, rotation] = new_result<Matrix>({count, 3, 3});
  auto [positions, position] = new_result<Vector>({count, 3});
  auto [landmarks, landmark] = new_result<Vector>({count, kLandmarks, 3});
  for (std::size_t k = 0; k < count; ++k) {
    const Vector* own = structs_in<Vector>(rays) + k * (kLandmarks + 3);
    for (int point = 0; point < kLandmarks; ++point) *landmark++ = own[point];
    const HeadPose pose = head_pose(structs_in<Sighting>(seen)[k], own + kLandmarks);
    rotation[k] = pose.rotation;
    position[k] = pose.position_mm;
  }
  return {rotations, positions, landmarks};
}

// What is constant about a gaze network's views.
class Views {
 public:
  Views(Triple centre_mm, double distance_mm, bool levelled, Packed<double, -1, -1, 3> grids,
        const std::vector<int>& anchors)
      : normalisation_{{std::get<0>(centre_mm), std::get<1>(centre_mm), std::get<2>(centre_mm)},
                       distance_mm,
                       levelled},
        grids_(structs_in<Vector>(grids), structs_in<Vector>(grids) + grids.size() / 3),
        points_(grids.shape(1)),
        anchors_(anchors) {
    require(anchors.size() == grids.shape(0));
    for (int anchor : anchors) require(anchor < kLandmarks);
  }

  std::tuple<Result, Result, Result> aim(Packed<double, -1, 3, 3> rotations, Vectors positions_mm,
                                         Packed<double, -1, kLandmarks, 3> landmark_rays) const {
    const std::size_t count = rotations.shape(0);
    require(positions_mm.shape(0) == count && landmark_rays.shape(0) == count);
    auto [cameras, camera] = new_result<VirtualCamera>({count, 4, 3});
    auto [landmarks, landmark] = new_result<Vector>({count, kLandmarks, 3});
    auto [rays, ray] = new_result<Vector>({count, anchors_.size(), points_, 3});
    for (std::size_t k = 0; k < count; ++k, ++camera, landmark += kLandmarks) {
      const HeadPose pose{structs_in<Matrix>(rotations)[k], structs_in<Vector>(positions_mm)[k]};
      *camera = VirtualCamera(pose, normalisation_);
      for (int point = 0; point < kLandmarks; ++point) {
        landmark[point] =
            camera->on_plane(structs_in<Vector>(landmark_rays)[k * kLandmarks + point]);
      }
      for (std::size_t point = 0; point < grids_.size(); ++point) {
        const int anchor = anchors_[point / points_];
        *ray++ = camera->real_ray(grids_[point] + (anchor < 0 ? Vector{} : landmark[anchor]));
      }
    }
    return {cameras, landmarks, rays};
  }

 private:
  Normalisation normalisation_;
  std::vector<Vector> grids_;
  std::size_t points_;
  std::vector<int> anchors_;
};

Result directions(Packed<double, -1, 2> angles_rad) {
  auto [result, out] = new_result<Vector>({angles_rad.shape(0), 3});
  for (std::size_t k = 0; k < angles_rad.shape(0); ++k) {
    out[k] = direction(angles_rad(k, 0), angles_rad(k, 1));
  }
  return result;
}

Result view_rotations(Vectors forward, Vectors across) {
  require(forward.shape(0) == across.shape(0));
  auto [result, out] = new_result<Matrix>({forward.shape(0), 3, 3});
  for (std::size_t k = 0; k < forward.shape(0); ++k) {
    out[k] = view_rotation(structs_in<Vector>(forward)[k], structs_in<Vector>(across)[k]);
  }
  return result;
}

void bind_faces(nb::module_& module) {
  module.attr("FACE_WIDTH_MM") = kFaceWidthMm;
  module.attr("CENTRE_WEIGHTS") = std::vector(kCentreWeights, kCentreWeights + kLandmarks);
  module.attr("CELL_PX") = kCellPx;
  module.attr("MIDDLE_FACE_PX") = kMiddleFacePx;
  module.def("proposals", proposals);
  module.def("sightings", sightings);
  module.def("distinct", [](Rows places, Rows taken, double zoom) {
    return distinct(places_in(places), places_in(taken), zoom);
  });
}

void bind_geometry(nb::module_& module) {
  module.def("directions", directions);
  module.def("view_rotations", view_rotations);
  module.def("head_rotation", [](double pitch_rad, double yaw_rad, double roll_rad) {
    auto [result, out] = new_result<Matrix>({3, 3});
    *out = head_rotation(pitch_rad, yaw_rad, roll_rad);
    return result;
  });
  module.def("head_poses", head_poses);
  nb::class_<Views>(module, "Views")
      .def(nb::init<Triple, double, bool, Packed<double, -1, -1, 3>, const std::vector<int>&>())
      .def("aim", &Views::aim);
}

void bind_smoother(nb::module_& module) {
  nb::class_<Smoother>(module, "Smoother")
      .def(nb::init<double, double, double>())
      .def("update", [](Smoother& smoother, double time_s, double x, double y, double z) {
        const Vector smooth = smoother.update(time_s, {x, y, z});
        return Triple(smooth.x, smooth.y, smooth.z);
      });
}

}  // namespace
}  // namespace gazesdk

NB_MODULE(_native, module) {
  gazesdk::bind_pixels(module);
  gazesdk::bind_faces(module);
  gazesdk::bind_geometry(module);
  gazesdk::bind_smoother(module);
}
