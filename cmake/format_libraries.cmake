find_library(CSV_LIBRARY csv REQUIRED)
target_link_libraries(cofactor_build INTERFACE ${CSV_LIBRARY})
