cmake_minimum_required(VERSION 3.18...3.31)
project(gazesdk LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_subdirectory(cpp_ext)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_native NB_STATIC cpp_ext/bindings/module.cpp cpp_ext/bindings/pixels.cpp)
if(NOT MSVC)
  # nanobind's own sources are most of the build's time, and no part of the kernel's.
  target_compile_options(nanobind-static PRIVATE -O1)
  set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
target_link_libraries(_native PRIVATE native)
install(TARGETS _native LIBRARY DESTINATION gazesdk)
