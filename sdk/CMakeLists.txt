add_library(sdk STATIC codec.cc graph.cc output.cc row_format.cc settings.cc testing.cc totals.cc
  ${PROJECT_SOURCE_DIR}/proto/splits.cc)
add_library(Millrace::sdk ALIAS sdk)
target_include_directories(sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(sdk PUBLIC cxx_std_20)
target_link_libraries(sdk PUBLIC engine PRIVATE common_base proto_task_lite)

# These add their sources to the target above.
add_subdirectory(table)
add_subdirectory(temperature)
if(MILLRACE_ROWS)
  add_subdirectory(rows)
endif()
