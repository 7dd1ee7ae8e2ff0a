# The block_dct library. It needs no Python.
add_library(block_dct STATIC block_dct.cpp)
target_include_directories(block_dct PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# Compiles the one kernel source for an instruction set. Further arguments are compiler flags.
function(add_dct_kernel name lanes)
  add_library(kernel_${name} OBJECT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernel.cpp)
  target_compile_definitions(kernel_${name} PRIVATE KERNEL=transform_${name} LANES=${lanes})
  target_compile_options(kernel_${name} PRIVATE ${ARGN})
  target_sources(block_dct PRIVATE $<TARGET_OBJECTS:kernel_${name}>)
  string(TOUPPER ${name} upper_name)
  target_compile_definitions(block_dct PRIVATE HAS_${upper_name})
endfunction()

add_dct_kernel(plain 1)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    add_dct_kernel(sse2 4)
    add_dct_kernel(avx2 8 -mavx2 -mfma -ffp-contract=fast)
    add_dct_kernel(avx512 16 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -ffp-contract=fast)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
    add_dct_kernel(neon 4 -ffp-contract=fast)
  endif()
endif()
