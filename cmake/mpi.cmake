# CMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves this program out, and MPI_C_COMPILER picks an MPI.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(cofactor_mpi mpi/main.c mpi/messages.c)
  set_target_properties(cofactor_mpi PROPERTIES OUTPUT_NAME cofactor-mpi)
  target_include_directories(cofactor_mpi PRIVATE cli)
  target_link_libraries(cofactor_mpi PRIVATE ${program_libraries} MPI::MPI_C)
  install(TARGETS cofactor_mpi)
endif()
