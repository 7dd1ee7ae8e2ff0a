#include "kernels.h"

#include <array>

namespace gazesdk {

Transform transform_avx512, transform_avx2, transform_sse2, transform_neon, transform_plain;
Resample resample_avx512, resample_avx2, resample_sse2, resample_neon, resample_plain;

namespace {

std::array<Kernel, 5> detect_kernels() {
  std::array<Kernel, 5> kernels{};
  Kernel* next = kernels.data();
#ifdef HAS_AVX512
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    *next++ = {"avx512", transform_avx512, resample_avx512};
  }
#endif
#ifdef HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    *next++ = {"avx2", transform_avx2, resample_avx2};
  }
#endif
#ifdef HAS_SSE2
  *next++ = {"sse2", transform_sse2, resample_sse2};
#endif
#ifdef HAS_NEON
  *next++ = {"neon", transform_neon, resample_neon};
#endif
  *next = {"plain", transform_plain, resample_plain};
  return kernels;
}

}  // namespace

const Kernel* supported_kernels() {
  static const auto kernels = detect_kernels();
  return kernels.data();
}

}  // namespace gazesdk
