enable_testing()
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Tests and benchmarks run with the program's settings for threads.
add_library(cofactor_runtime OBJECT cli/runtime.c)
target_link_libraries(cofactor_runtime PRIVATE cofactor_build)

file(GLOB test_support CONFIGURE_DEPENDS tests/c/support/*.c)
add_library(cofactor_test_support STATIC ${test_support})
target_link_libraries(cofactor_test_support PUBLIC cofactor_static PkgConfig::CMOCKA)

file(GLOB test_sources CONFIGURE_DEPENDS tests/c/test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE cofactor_runtime cofactor_test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_options(test_stress PRIVATE LINKER:--wrap=calloc,--wrap=realloc)

# Built here too, so that the compiler's and the linter's checks cover them.
file(GLOB drivers CONFIGURE_DEPENDS bench/*.c examples/*.c)
foreach(source ${drivers})
  get_filename_component(name ${source} NAME_WE)
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(folder ${folder} NAME)
  add_executable(${folder}_${name} ${source})
  target_link_libraries(${folder}_${name} PRIVATE cofactor_runtime cofactor_static)
endforeach()

# R builds its own package; this puts that package's C under the same checks.
pkg_check_modules(R REQUIRED libR)
file(GLOB r_sources CONFIGURE_DEPENDS r/src/*.c)
add_library(cofactor_r OBJECT ${r_sources})
target_include_directories(cofactor_r SYSTEM PRIVATE ${R_INCLUDE_DIRS})
target_link_libraries(cofactor_r PRIVATE cofactor_build)
