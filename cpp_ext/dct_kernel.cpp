// The DCT's one kernel source. The build compiles it for each instruction set, giving the
// function's name as TRANSFORM and the vector width as LANES.
//
// Each lane holds a block of its own, so no step of the transform crosses lanes. The DCT is
// linear, so the colour matrix is applied last, to the few selected coefficients.
#include "block_dct.h"
#include "lanes.h"

namespace gazesdk {
namespace {

// cos(k pi / 16) / 2: the orthonormal DCT-II basis. Frequency 0 has the weight of k = 4.
constexpr float kC1 = 0.49039264020161522f, kC2 = 0.46193976625564337f, kC3 = 0.41573480615127262f,
                kC4 = 0.35355339059327379f, kC5 = 0.27778511650980114f, kC6 = 0.19134171618254492f,
                kC7 = 0.09754516100806417f;

// Calls `emit(k, gain * coefficient)` for each frequency k whose bit is set in `wanted`. The sums
// and differences stay in the input's type, which for pixels is twice as dense as floats.
template <class Value, class Emit>
INLINE void dct8(const Value (&x)[8], unsigned wanted, float gain, Emit emit) {
  const float c1 = kC1 * gain, c2 = kC2 * gain, c3 = kC3 * gain, c4 = kC4 * gain, c5 = kC5 * gain,
              c6 = kC6 * gain, c7 = kC7 * gain;
  const Value s0 = x[0] + x[7], s1 = x[1] + x[6], s2 = x[2] + x[5], s3 = x[3] + x[4];
  if (wanted & 0x01) emit(0, widen((s0 + s3) + (s1 + s2)) * c4);
  if (wanted & 0x10) emit(4, widen((s0 + s3) - (s1 + s2)) * c4);
  if (wanted & 0x44) {
    const auto e0 = widen(s0 - s3), e1 = widen(s1 - s2);
    if (wanted & 0x04) emit(2, e0 * c2 + e1 * c6);
    if (wanted & 0x40) emit(6, e0 * c6 - e1 * c2);
  }
  if (wanted & 0xaa) {
    const auto d0 = widen(x[0] - x[7]), d1 = widen(x[1] - x[6]);
    const auto d2 = widen(x[2] - x[5]), d3 = widen(x[3] - x[4]);
    if (wanted & 0x02) emit(1, d0 * c1 + d1 * c3 + d2 * c5 + d3 * c7);
    if (wanted & 0x08) emit(3, d0 * c3 - d1 * c7 - d2 * c1 - d3 * c5);
    if (wanted & 0x20) emit(5, d0 * c5 - d1 * c1 + d2 * c7 + d3 * c3);
    if (wanted & 0x80) emit(7, d0 * c7 - d1 * c5 + d2 * c3 - d3 * c1);
  }
}

// The vertical pass. It runs on each byte column alike, whichever plane that belongs to.
template <int kPlanes>
INLINE void transform_columns(const std::uint8_t* const* blocks, std::ptrdiff_t row_stride,
                              unsigned wanted, Floats (&columns)[8][8 * kPlanes]) {
  Words words[2 * kPlanes][8];
  for (int row = 0; row < 8; ++row) {
    UNROLL for (int chunk = 0; chunk < kPlanes; ++chunk) {
      const Pair<Words> loaded = load_words(blocks, row * row_stride + 8 * chunk);
      words[2 * chunk][row] = loaded.low;
      words[2 * chunk + 1][row] = loaded.high;
    }
  }
  for (int word = 0; word < 2 * kPlanes; ++word) {
    UNROLL for (int odd = 0; odd < 2; ++odd) {
      Shorts x[8];
      UNROLL for (int row = 0; row < 8; ++row) {
        x[row] = odd ? odd_bytes(words[word][row]) : even_bytes(words[word][row]);
      }
      dct8(x, wanted, 1 / kWidenGain, [&](int v, const Pair<Floats>& value) {
        columns[v][4 * word + odd] = value.low;
        columns[v][4 * word + odd + 2] = value.high;
      });
    }
  }
}

template <int kPlanes>
INLINE void transform_rows(const Floats (&columns)[8][8 * kPlanes], const Selection& selection,
                           Floats (&coefficients)[64][kPlanes]) {
  for (int v = 0; selection.vertical >> v; ++v) {
    const unsigned wanted = selection.horizontal[v];
    if (!wanted) continue;
    UNROLL for (int plane = 0; plane < kPlanes; ++plane) {
      Floats x[8];
      UNROLL for (int column = 0; column < 8; ++column) {
        x[column] = columns[v][kPlanes * column + plane];
      }
      dct8(x, wanted, 1, [&](int u, Floats value) { coefficients[8 * v + u][plane] = value; });
    }
  }
}

INLINE Floats mix(const Channel& channel, const Floats (&grey)[1]) {
  return channel.luma ? grey[0] : Floats{} + channel.offset;
}

INLINE Floats mix(const Channel& channel, const Floats (&bgr)[3]) {
  const float* weights = channel.weights;
  return channel.offset + bgr[0] * weights[0] + bgr[1] * weights[1] + bgr[2] * weights[2];
}

template <int kPlanes>
void transform_image(const std::uint8_t* pixels, const Images& images, const Selection& selection,
                     float* out) {
  const std::ptrdiff_t across = images.width / 8, total = across * (images.height / 8);
  const std::ptrdiff_t row_stride = images.row_stride;
  const int size = selection.size;
  std::ptrdiff_t band = 0, column = 0;  // the next block's offset, in two parts
  for (std::ptrdiff_t first = 0; first < total; first += LANES) {
    const std::ptrdiff_t filled = total - first < LANES ? total - first : LANES;
    const std::uint8_t* blocks[LANES];
    UNROLL for (int lane = 0; lane < LANES; ++lane) {
      blocks[lane] = pixels + (lane < filled ? band + column * 8 * kPlanes : 0);
      if (++column == across) column = 0, band += 8 * row_stride;
    }

    Floats columns[8][8 * kPlanes], coefficients[64][kPlanes];
    transform_columns<kPlanes>(blocks, row_stride, selection.vertical, columns);
    transform_rows<kPlanes>(columns, selection, coefficients);

    float* target = out + first;
    for (int i = 0; i < size; ++i, target += total) {
      const Channel& channel = selection.channels[i];
      const Floats values = mix(channel, coefficients[channel.frequency]);
      if (filled == LANES) {
        std::memcpy(target, &values, sizeof values);
      } else {
        const Floats spilled = values;
        std::memcpy(target, &spilled, filled * sizeof(float));
      }
    }
  }
}

}  // namespace

void TRANSFORM(const Images& images, const Selection& selection, float* out) {
  const auto transform = images.planes == 1 ? transform_image<1> : transform_image<3>;
  const std::ptrdiff_t values = selection.size * (images.height / 8) * (images.width / 8);
  for (std::ptrdiff_t i = 0; i < images.count; ++i) {
    transform(images.pixels + i * images.image_stride, images, selection, out + i * values);
  }
}

}  // namespace gazesdk
