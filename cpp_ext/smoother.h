// Smoothing that averages while a signal rests and lets go when it jumps.
#pragma once

#include "vectors.h"

namespace gazesdk {

// A fading average of three numbers that measures their noise as it goes.
//
// A change counts as a jump from three times the noise, kept within the two limits. A jump wipes
// the average, so a saccade comes through in one frame and slow pursuit lags only by the noise.
class Smoother {
 public:
  Smoother(double memory_s, double least_jump, double most_jump);
  Vector update(double time_s, const Vector& value);

 private:
  double memory_s_;
  double least_jump_, most_jump_, noise_;  // squared
  double time_s_ = -INFINITY, weight_ = 0;
  Vector last_{}, older_{}, smooth_{}, drift_{};
};

}  // namespace gazesdk
