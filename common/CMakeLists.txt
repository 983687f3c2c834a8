# What job executables link too: nothing but the standard library and the codecs.
add_library(common_base STATIC
  coder.cc exact_sum.cc system/crash_point.cc system/fd.cc system/local_socket.cc system/spawn.cc
  text/hadoop_properties.cc text/utf8.cc)
millrace_find_archives(codec_archives z bz2 zstd)
target_link_libraries(common_base PRIVATE ${codec_archives})
if(TARGET millrace_isal)
  target_sources(common_base PRIVATE isal_coder.cc ${MILLRACE_ISAL_OBJECTS})
  add_dependencies(common_base millrace_isal)
  set_source_files_properties(coder.cc PROPERTIES COMPILE_DEFINITIONS MILLRACE_ISAL)
  set_source_files_properties(isal_coder.cc PROPERTIES COMPILE_OPTIONS "-isystem;${MILLRACE_ISAL}/include")
endif()

if(NOT MILLRACE_PROGRAMS)
  return()
endif()

set(CMAKE_UNITY_BUILD ON)

add_library(common STATIC
  bounded_log.cc flags.cc log.cc sha256.cc status.cc version.cc rpc/address.cc rpc/token.cc
  system/aws_keys.cc system/files.cc system/identity.cc system/machine.cc system/module.cc
  system/random.cc system/stop.cc text/task_name.cc text/text.cc text/units.cc)
target_link_libraries(common PUBLIC common_base millrace_google fmt::fmt
  PRIVATE spdlog::spdlog CLI11::CLI11 ${CMAKE_DL_LIBS})
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS MILLRACE_VERSION="${PROJECT_VERSION}")
if(NOT MILLRACE_SANITIZE)
  set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O1)
endif()

add_library(common_rpc STATIC rpc/credentials.cc rpc/rpc.cc)
target_link_libraries(common_rpc PUBLIC common)
