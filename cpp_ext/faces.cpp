#include "faces.h"

#include <algorithm>

namespace gazesdk {
namespace {

// A box is centred a little above the landmarks, and slides towards the ear as the head turns.
constexpr double kBoxRiseMm = 6, kBoxSlideMmPerRad = 40;
// Two places are one face within this share of the larger one's width.
constexpr double kSameFaceWidths = 0.45;

bool overlap(const Place& a, const Place& b, double zoom) {
  const double first = std::norm(a.axis), second = std::norm(b.axis);  // squares need no roots
  const double larger = std::max(first, second), reach_mm = kFaceWidthMm * kSameFaceWidths;
  return std::norm(a.centre_px - b.centre_px) <= larger * reach_mm * reach_mm &&
         larger <= std::min(first, second) * zoom * zoom;
}

}  // namespace

std::vector<Proposal> read_cells(const float* cells, std::size_t rows, std::size_t columns,
                                 const Level* levels, std::size_t level_count, double min_logit) {
  std::vector<Proposal> proposals;
  const std::size_t count = rows * columns;
  for (std::size_t cell = 0; cell < count; ++cell) {
    if (!(cells[cell] > min_logit)) continue;
    const double left_px = cell % columns * kCellPx, top_px = cell / columns * kCellPx;
    const Level* level = levels + level_count - 1;
    while (level > levels && (left_px < level->left_px || top_px < level->top_px)) --level;
    const auto answer = [&](int index) { return double{cells[index * count + cell]}; };
    const Point centre_px(
        (left_px + (answer(1) + 0.5) * kCellPx - level->left_px) * level->x_step - 0.5,
        (top_px + (answer(2) + 0.5) * kCellPx - level->top_px) * level->y_step - 0.5);
    const double px_per_mm = level->x_step * kMiddleFacePx / kFaceWidthMm;
    proposals.push_back(
        {{centre_px, std::exp(Point(answer(3), answer(4))) * px_per_mm}, answer(0)});
  }
  std::stable_sort(proposals.begin(), proposals.end(),
                   [](const Proposal& a, const Proposal& b) { return a.logit > b.logit; });
  return proposals;
}

Sighting read_answer(const Place& crop, const float* geometry, float score) {
  const auto pair = [&](int index) { return Point(geometry[2 * index], geometry[2 * index + 1]); };
  Sighting seen{};
  for (int k = 0; k < kLandmarks; ++k) {
    seen.landmarks_px[k] = crop.centre_px + crop.axis * pair(k);
    seen.place.centre_px += kCentreWeights[k] * seen.landmarks_px[k];
  }
  seen.place.axis = crop.axis * std::exp(pair(6));
  seen.score = score;
  seen.turn_rad = pair(5);
  seen.size_px = std::abs(seen.place.axis) * Point(kFaceWidthMm, kFaceHeightMm);
  const Point slide_mm(seen.turn_rad.real() * kBoxSlideMmPerRad, kBoxRiseMm);
  seen.corner_px = seen.place.centre_px - seen.place.axis * slide_mm - seen.size_px / 2.0;
  seen.steps_px[0] = (seen.landmarks_px[0] + seen.landmarks_px[1]) / 2.0;
  seen.steps_px[1] = seen.steps_px[0] + Point(1, 0);
  seen.steps_px[2] = seen.steps_px[0] + Point(0, 1);
  return seen;
}

std::vector<std::size_t> distinct(const std::vector<Place>& places, const std::vector<Place>& taken,
                                  double zoom) {
  std::vector<std::size_t> kept;
  for (std::size_t index = 0; index < places.size(); ++index) {
    const Place& place = places[index];
    const auto on_taken = [&](const Place& other) { return overlap(place, other, INFINITY); };
    const auto on_kept = [&](std::size_t other) { return overlap(place, places[other], zoom); };
    if (std::none_of(taken.begin(), taken.end(), on_taken) &&
        std::none_of(kept.begin(), kept.end(), on_kept)) {
      kept.push_back(index);
    }
  }
  return kept;
}

}  // namespace gazesdk
