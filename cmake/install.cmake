include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The library files and flags behind a target. Users of the static library link to these, and so
# need none of our find modules.
function(cofactor_link_items item result)
  set(found)
  if(TARGET ${item})
    foreach(property IMPORTED_LOCATION IMPORTED_LOCATION_RELEASE INTERFACE_LINK_LIBRARIES)
      get_target_property(parts ${item} ${property})
      if(parts)
        foreach(part ${parts})
          cofactor_link_items(${part} items)
          list(APPEND found ${items})
        endforeach()
      endif()
    endforeach()
  else()
    set(found ${item})
  endif()
  list(REMOVE_DUPLICATES found)
  set(${result} ${found} PARENT_SCOPE)
endfunction()

cofactor_link_items(cofactor_build dependencies)
foreach(item ${dependencies})
  target_link_libraries(cofactor_static INTERFACE $<INSTALL_INTERFACE:${item}>)
endforeach()

install(DIRECTORY include/cofactor TYPE INCLUDE)
install(TARGETS cofactor_shared cofactor_static EXPORT cofactor
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cofactor)
install(EXPORT cofactor NAMESPACE cofactor:: FILE cofactorConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(cofactorConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/cofactorConfigVersion.cmake DESTINATION ${package_folder})

# Paths are relative to the file itself, so it holds for any prefix.
list(TRANSFORM dependencies REPLACE "^([a-zA-Z])" "-l\\1")
list(TRANSFORM dependencies REPLACE "^(/.*)/lib([^/]+)\\.(so|a|dylib)$" "-L\\1 -l\\2")
list(JOIN dependencies " " private_libraries)
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/cofactor.pc.in cofactor.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cofactor.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
