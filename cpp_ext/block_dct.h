// Colour conversion, 8x8 DCT and channel gathering in one pass.
#pragma once

#include "kernels.h"

namespace gazesdk {

constexpr int kMaxChannels = 192;

// One output channel: a frequency, and how the image's B, G and R mix into its plane.
struct Channel {
  int frequency;  // 8 * vertical + horizontal
  bool luma;
  float weights[3];
  float offset;
};

// The channels to compute, and the one-dimensional transforms that they need.
struct Selection {
  // Each index is 64 * plane + 8 * vertical + horizontal, with planes Y, Cb and Cr.
  // Throws std::invalid_argument.
  Selection(const int* indices, std::size_t count);

  int size;
  Channel channels[kMaxChannels];
  unsigned vertical = 0;        // bit v: some channel has vertical frequency v
  unsigned horizontal[8] = {};  // bit u of entry v: some channel has frequency (v, u)
};

// Fills `out`, shaped (count, selection.size, height / 8, width / 8).
// Throws std::invalid_argument.
void block_dct(const Images& images, const Selection& selection, float* out, const Kernel& kernel);

}  // namespace gazesdk
