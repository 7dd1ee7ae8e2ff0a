// Faces as they appear in a picture, from the detector's and the follower's answers.
// `gazesdk.face.sightings` reads these structs as rows of float64.
#pragma once

#include <cstddef>
#include <vector>

#include "vectors.h"

namespace gazesdk {

constexpr double kFaceWidthMm = 142, kFaceHeightMm = 183;  // the box of the average head
constexpr int kLandmarks = 5;
constexpr double kCentreWeights[kLandmarks] = {0.3, 0.3, 0, 0.2, 0.2};
constexpr int kCellPx = 8, kMiddleFacePx = 20;  // of the detector

// Where to look: `centre_px + axis * point_mm` is in the picture.
struct Place {
  Point centre_px;  // between the eyes and the mouth
  Point axis;       // pixels per millimetre, turned by the roll
};

struct Proposal {
  Place place;
  double logit;
};

// Seen along the line of sight, a head is turned and then rolled.
struct Sighting {
  Place place;
  double score;
  Point corner_px, size_px;  // of the box
  Point turn_rad;            // how far the face points to the right and down
  Point landmarks_px[kLandmarks];
  Point steps_px[3];  // between the eyes, a pixel right of there, and a pixel down
};

// One level of the detector's pyramid, in the packed picture.
struct Level {
  double left_px, top_px, x_step, y_step;  // the steps are picture pixels a level pixel
};

// The cells that pass `min_logit`, best first. `cells` is (5, rows, columns): a logit, the offset
// right and down in cells, the logarithm of the size, and the roll. `levels` is not empty.
std::vector<Proposal> read_cells(const float* cells, std::size_t rows, std::size_t columns,
                                 const Level* levels, std::size_t level_count, double min_logit);

// `geometry` is seven pairs in the crop's frame: five landmarks in millimetres from its middle, the
// turn, and the corrections to the logarithm of the scale and to the roll.
Sighting read_answer(const Place& crop, const float* geometry, float score);

// The indices of places that lie on no `taken` face, nor on an earlier place whose size is within
// a factor of `zoom`.
std::vector<std::size_t> distinct(const std::vector<Place>& places, const std::vector<Place>& taken,
                                  double zoom);

}  // namespace gazesdk
