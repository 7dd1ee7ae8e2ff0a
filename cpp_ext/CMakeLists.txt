# The native library. It needs no Python.
add_library(native STATIC block_dct.cpp faces.cpp geometry.cpp kernels.cpp smoother.cpp warp.cpp)
target_include_directories(native PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# Compiles the kernel sources for an instruction set. Further arguments are compiler flags.
function(add_kernel name lanes)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_library(kernel_${name} OBJECT ${here}/dct_kernel.cpp ${here}/warp_kernel.cpp)
  target_compile_definitions(kernel_${name}
    PRIVATE TRANSFORM=transform_${name} RESAMPLE=resample_${name} LANES=${lanes})
  target_compile_options(kernel_${name} PRIVATE ${ARGN})
  target_sources(native PRIVATE $<TARGET_OBJECTS:kernel_${name}>)
  string(TOUPPER ${name} upper_name)
  target_compile_definitions(native PRIVATE HAS_${upper_name})
endfunction()

add_kernel(plain 1)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
  add_compile_options(-fno-trapping-math)  # or comparisons keep loops from being vectorised
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    add_kernel(sse2 4)
    add_kernel(avx2 8 -mavx2 -mfma -ffp-contract=fast)
    add_kernel(avx512 16 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -ffp-contract=fast)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
    add_kernel(neon 4 -ffp-contract=fast)
  endif()
endif()
