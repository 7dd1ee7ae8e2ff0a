#include "smoother.h"

#include <algorithm>

namespace gazesdk {
namespace {

constexpr double kNoiseMemoryS = 0.7, kDriftMemoryS = 0.1;
// A change of three times the noise (its root mean square) halves the weight of the past.
constexpr double kJumpInNoises = 3 * 3;
// A change that persists is believed sooner than a single one.
constexpr double kDriftWeight = 4.5;

}  // namespace

Smoother::Smoother(double memory_s, double least_jump, double most_jump)
    : memory_s_(memory_s),
      least_jump_(least_jump * least_jump),
      most_jump_(most_jump * most_jump),
      noise_(least_jump * most_jump / kJumpInNoises) {}

Vector Smoother::update(double time_s, const Vector& value) {
  const double step_s = time_s - time_s_;
  time_s_ = time_s;
  if (!(step_s < 5 * memory_s_)) {
    drift_ = {};
    weight_ = 1;
    return smooth_ = older_ = last_ = value;
  }
  const Vector change = value - smooth_;
  drift_ = drift_ + (change - drift_) * (step_s / (step_s + kDriftMemoryS));
  const double jump = std::min(std::max(noise_ * kJumpInNoises, least_jump_), most_jump_);
  const double surprise = std::max(change.dot(change), kDriftWeight * drift_.dot(drift_)) / jump;
  const double trust = 1 / (1 + surprise * surprise * surprise * surprise);
  weight_ = weight_ * std::exp(-step_s / memory_s_) * trust + 1;
  drift_ = drift_ * trust;

  // A second difference leaves steady motion out of the noise, and saccades are clipped.
  const Vector bend = value - last_ * 2 + older_;
  noise_ += step_s / (step_s + kNoiseMemoryS) * (std::min(bend.dot(bend) / 6, jump / 2) - noise_);
  older_ = last_;
  last_ = value;
  return smooth_ = smooth_ + change * (1 / weight_);
}

}  // namespace gazesdk
