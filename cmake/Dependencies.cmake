# Debian's libraries. Job executables take archives, so that they run on any worker.
find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)

# ThreadSanitizer cannot see a library's own locks, and can only leave it out if it is shared.
set(MILLRACE_ARCHIVE_SUFFIX .a)
if(MILLRACE_SANITIZE MATCHES "thread")
  set(MILLRACE_ARCHIVE_SUFFIX .so)
endif()

# Sets `variable` to the archives of the named libraries.
function(millrace_find_archives variable)
  set(archives "")
  foreach(name ${ARGN})
    find_library(MILLRACE_ARCHIVE_${name} lib${name}${MILLRACE_ARCHIVE_SUFFIX})
    if(NOT MILLRACE_ARCHIVE_${name})
      message(FATAL_ERROR "Cannot find lib${name}${MILLRACE_ARCHIVE_SUFFIX}. Install that library's static "
        "build (on Debian, its -dev package), or set MILLRACE_ARCHIVE_${name} to the file's path.")
    endif()
    list(APPEND archives ${MILLRACE_ARCHIVE_${name}})
  endforeach()
  set(${variable} ${archives} PARENT_SCOPE)
endfunction()

millrace_find_archives(MILLRACE_JOB_ARCHIVES protobuf-lite z bz2 zstd xxhash)

if(NOT MILLRACE_PROGRAMS)
  return()
endif()

find_package(PkgConfig REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(OpenSSL REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# gRPC, Protobuf and Abseil, as archives: loading their sixty shared objects would cost each program
# 10 ms at its start. OpenSSL stays shared, so that the system's security updates reach it.
millrace_find_archives(rpc_archives grpc++ grpc gpr upb address_sorting protobuf re2 cares z)
get_filename_component(archive_dir ${MILLRACE_ARCHIVE_grpc} DIRECTORY)
file(GLOB absl_archives ${archive_dir}/libabsl_*${MILLRACE_ARCHIVE_SUFFIX})
list(JOIN rpc_archives "," rpc_archives)
list(JOIN absl_archives "," absl_archives)
add_library(millrace_google INTERFACE)
target_link_libraries(millrace_google INTERFACE
  "$<LINK_GROUP:RESCAN,${rpc_archives},${absl_archives}>" OpenSSL::SSL OpenSSL::Crypto Threads::Threads)

# RE2 for job executables. From Debian 13 on it needs Abseil; an older one takes nothing from there.
add_library(millrace_re2 INTERFACE)
target_link_libraries(millrace_re2 INTERFACE
  "$<LINK_GROUP:RESCAN,${MILLRACE_ARCHIVE_re2},${absl_archives}>" Threads::Threads)
