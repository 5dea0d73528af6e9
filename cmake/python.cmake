# One extension module serves Python 3.11 and all later versions.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB extension_sources CONFIGURE_DEPENDS python/extension/*.c)
Python_add_library(cofactor_python MODULE ${extension_sources})
target_compile_definitions(cofactor_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(cofactor_python PRIVATE cofactor_static)
set_target_properties(cofactor_python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY python/cofactor INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS cofactor_python DESTINATION cofactor COMPONENT python EXCLUDE_FROM_ALL)

# With these links, PYTHONPATH=build/python gives the package as it is being edited.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} python/cofactor/*.py)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/cofactor)
foreach(module ${modules})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${module} ${PROJECT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()
