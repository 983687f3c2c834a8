# What job executables link too: nothing but the standard library.
add_library(common_base STATIC crash_point.cc fd.cc utf8.cc)

if(NOT MILLRACE_PROGRAMS)
  return()
endif()

set(CMAKE_UNITY_BUILD ON)

add_library(common STATIC
  address.cc files.cc flags.cc log.cc machine.cc random.cc sha256.cc status.cc stop.cc task_name.cc
  text.cc token.cc units.cc version.cc)
target_link_libraries(common PUBLIC common_base millrace_google fmt::fmt PRIVATE spdlog::spdlog CLI11::CLI11)
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS MILLRACE_VERSION="${PROJECT_VERSION}")
if(NOT MILLRACE_SANITIZE)
  set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O1)
endif()

add_library(common_rpc STATIC rpc/credentials.cc rpc/rpc.cc)
target_link_libraries(common_rpc PUBLIC common)
