# Builds the examples against an installed cofactor:
#     cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.21)
project(cofactor_examples LANGUAGES C)

find_package(cofactor 0.1 REQUIRED)
set(LIBRARY cofactor::cofactor CACHE STRING "cofactor::cofactor or cofactor::cofactor_static")

file(GLOB sources *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${LIBRARY})
endforeach()
