find_package(EXPAT REQUIRED)
target_link_libraries(cofactor_build INTERFACE EXPAT::EXPAT)
pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5>=1.10.5)
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET liblzf libdeflate)
target_link_libraries(cofactor_build INTERFACE PkgConfig::HDF5 PkgConfig::CODECS)

# Debian's shared libhdf5 loads thirty more libraries for web access, which would triple the time
# that the program takes to start. Its archive needs none of them.
find_library(HDF5_ARCHIVE libhdf5_serial.a)
if(HDF5_ARCHIVE)
  set(program_archives ${HDF5_ARCHIVE} libsz.a libaec.a libdeflate.a -Wl,--as-needed)
endif()
