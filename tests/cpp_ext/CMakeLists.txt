# Builds the kernels without Python, for sanitizers and for other CPUs.
cmake_minimum_required(VERSION 3.18...3.31)
project(check_kernels LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror -Wno-psabi)

add_subdirectory(../../cpp_ext cpp_ext)
# The AVX-512 kernel's 16 lanes in ordinary instructions, so that any CPU can check its logic.
add_kernel(wide 16)

add_executable(check_kernels check_kernels.cpp)
target_link_libraries(check_kernels PRIVATE native)
