cmake_minimum_required(VERSION 3.21)
file(STRINGS include/cofactor/base.h version REGEX "define COF_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(cofactor VERSION ${version} LANGUAGES C)

option(COFACTOR_TESTS "Build the C tests and the benchmark drivers" OFF)
option(COFACTOR_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# The flags and libraries that all of the project's code is built with.
add_library(cofactor_build INTERFACE)
target_include_directories(cofactor_build INTERFACE include src)
target_compile_definitions(cofactor_build INTERFACE _GNU_SOURCE)
target_compile_options(cofactor_build INTERFACE -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla
  -fno-math-errno -fno-trapping-math $<$<BOOL:${COFACTOR_WERROR}>:-Werror>)
find_package(PkgConfig REQUIRED)
include(cmake/core_libraries.cmake)
include(cmake/format_libraries.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB kernel_sources CONFIGURE_DEPENDS src/kernels/simd/*.c)
add_library(cofactor_objects OBJECT ${sources})
target_link_libraries(cofactor_objects PRIVATE cofactor_build)
set(objects $<TARGET_OBJECTS:cofactor_objects>)

if(kernel_sources AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(flags_avx2 -mavx2 -mfma)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq)
  foreach(isa avx2 avx512)
    add_library(cofactor_${isa} OBJECT ${kernel_sources})
    target_link_libraries(cofactor_${isa} PRIVATE cofactor_build)
    target_compile_definitions(cofactor_${isa} PRIVATE COF_BUILD_${isa})
    target_compile_options(cofactor_${isa} PRIVATE ${flags_${isa}} -ffp-contract=fast)
    list(APPEND objects $<TARGET_OBJECTS:cofactor_${isa}>)
  endforeach()
endif()

add_library(cofactor_static STATIC ${objects})
target_link_libraries(cofactor_static PUBLIC $<BUILD_INTERFACE:cofactor_build>)
add_library(cofactor_shared SHARED ${objects})
target_link_libraries(cofactor_shared PRIVATE cofactor_build)
set_target_properties(cofactor_static cofactor_shared PROPERTIES OUTPUT_NAME cofactor)
# Before 1.0, any minor version may change the ABI.
set_target_properties(cofactor_shared PROPERTIES EXPORT_NAME cofactor VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(cofactor_program ${program_sources})
set_target_properties(cofactor_program PROPERTIES OUTPUT_NAME cofactor)
target_link_libraries(cofactor_program PRIVATE cofactor_static ${program_archives})

include(cmake/install.cmake)
if(COFACTOR_TESTS)
  include(cmake/testing.cmake)
endif()
include(cmake/fuzzing.cmake OPTIONAL)
