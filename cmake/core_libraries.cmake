find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
# Not the serial build of OpenBLAS: it has no locks, and we call it from many threads.
find_library(OPENBLAS_LIBRARY openblas REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
target_link_libraries(cofactor_build INTERFACE OpenMP::OpenMP_C Threads::Threads
  ${OPENBLAS_LIBRARY} ZLIB::ZLIB PkgConfig::JANSSON m)
