# Flags for Millrace's own code. They are directory properties, so a project that embeds it keeps its own.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Always optimised, and never NDEBUG: checks stay on in every build.
set(CMAKE_CXX_FLAGS_RELEASE "")
add_compile_options(-O2 -ffunction-sections -fdata-sections -Wall -Wextra)
add_link_options(LINKER:--gc-sections)
include_directories(${PROJECT_SOURCE_DIR})

# Most of a file's compile time is the libraries' headers, so many targets are built as one file.
# scripts/lint reads every target that way: a private name must be unique within its target.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(MILLRACE_WERROR)
  add_compile_options(-Werror)
endif()

if(PROJECT_IS_TOP_LEVEL)
  find_program(CCACHE ccache)
  if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
  endif()
  find_program(MOLD mold)
  if(MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

if(MILLRACE_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${MILLRACE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${MILLRACE_SANITIZE})
  add_compile_definitions(MILLRACE_SANITIZE)
endif()

# Gives -O0 to every target in and under the folders, whatever it has asked for.
function(millrace_leave_unoptimised)
  foreach(folder ${ARGN})
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    set_property(TARGET ${targets} APPEND PROPERTY COMPILE_OPTIONS -O0)
    get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
    millrace_leave_unoptimised(${children})
  endforeach()
endfunction()
