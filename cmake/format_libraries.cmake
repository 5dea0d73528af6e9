find_package(EXPAT REQUIRED)
target_link_libraries(cofactor_build INTERFACE EXPAT::EXPAT)
