// The kernel's number types. Each holds one value for each of LANES blocks.
//
// This header is compiled once for each instruction set, so all of it has internal linkage:
// the linker must never take an AVX-512 copy of a function for another kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#if LANES > 1
#define INLINE inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#else
#define INLINE inline
#define UNROLL
#endif

namespace gazesdk {
namespace {

// Two columns of a block, which go through the same arithmetic.
template <class T>
struct Pair {
  T low, high;
  INLINE Pair operator+(const Pair& other) const { return {low + other.low, high + other.high}; }
  INLINE Pair operator-(const Pair& other) const { return {low - other.low, high - other.high}; }
  INLINE Pair operator*(float factor) const { return {low * factor, high * factor}; }
};

#if LANES == 1

using Floats = float;
using Words = std::uint32_t;  // four neighbouring bytes of a row
using Shorts = Pair<int>;     // two of those bytes, with room for sums

INLINE Words word_at(const std::uint8_t* bytes) {
  return bytes[0] | Words{bytes[1]} << 8 | Words{bytes[2]} << 16 | Words{bytes[3]} << 24;
}
INLINE Pair<Words> load_words(const std::uint8_t* const* blocks, std::ptrdiff_t offset) {
  return {word_at(blocks[0] + offset), word_at(blocks[0] + offset + 4)};
}
INLINE Shorts even_bytes(Words words) { return {int(words & 255), int(words >> 16 & 255)}; }
INLINE Shorts odd_bytes(Words words) { return even_bytes(words >> 8); }
INLINE Pair<Floats> widen(Shorts shorts) { return {float(shorts.low), float(shorts.high)}; }
constexpr float kWidenGain = 1;

#else

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef std::uint32_t Words __attribute__((vector_size(4 * LANES)));
typedef std::int32_t Ints __attribute__((vector_size(4 * LANES)));
typedef std::uint16_t Shorts __attribute__((vector_size(4 * LANES)));
typedef double Chunks __attribute__((vector_size(4 * LANES)));  // only moved, never computed with

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, Ints{__VA_ARGS__})
#endif

// Lists `each(first lane)` for every 128 bits of a vector. Shuffles are cheap within those.
#if LANES == 4
#define QUADS(each) each(0)
#elif LANES == 8
#define QUADS(each) each(0), each(4)
#else
#define QUADS(each) each(0), each(4), each(8), each(12)
#endif

INLINE double chunk_at(const std::uint8_t* bytes) {
  double chunk;
  std::memcpy(&chunk, bytes, sizeof chunk);
  return chunk;
}

// Eight bytes of each block. Blocks may lie anywhere, so narrow images fill every lane too.
INLINE Pair<Words> load_words(const std::uint8_t* const* blocks, std::ptrdiff_t offset) {
#define FIRST_TWO(i) chunk_at(blocks[i] + offset), chunk_at(blocks[i + 1] + offset)
#define LAST_TWO(i) FIRST_TWO(i + 2)
#define LOW_WORDS(i) i, i + 2, LANES + i, LANES + i + 2
#define HIGH_WORDS(i) LOW_WORDS(i + 1)
  const Floats first = (Floats)Chunks{QUADS(FIRST_TWO)}, last = (Floats)Chunks{QUADS(LAST_TWO)};
  return {(Words)SHUFFLE(first, last, QUADS(LOW_WORDS)),
          (Words)SHUFFLE(first, last, QUADS(HIGH_WORDS))};
}

INLINE Shorts even_bytes(Words words) { return (Shorts)words & 255; }
INLINE Shorts odd_bytes(Words words) { return (Shorts)words >> 8; }

// Reads each half as signed, from the top of its word: one step fewer than sign extension.
INLINE Pair<Floats> widen(Shorts shorts) {
  return {__builtin_convertvector((Ints)((Words)shorts << 16), Floats),
          __builtin_convertvector((Ints)((Words)shorts & 0xffff0000u), Floats)};
}
constexpr float kWidenGain = 65536;

#endif

INLINE Floats widen(Floats floats) { return floats; }

}  // namespace
}  // namespace gazesdk
