find_package(GTest CONFIG REQUIRED)

# Tests are compiled for a quick build, and their warnings do not stop it.
add_compile_options(-O0 -Wno-error)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# millrace_add_test(NAME SOURCES file... LIBRARIES target...) is one GoogleTest program.
function(millrace_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

foreach(folder client cluster common engine faults fuzz jobs master s3 sdk stream table worker)
  add_subdirectory(${folder})
endforeach()

# Others compile these: a user, the benchmark and a test. The target is how scripts/lint finds them.
file(GLOB template_sources ${PROJECT_SOURCE_DIR}/client/template/*.cc)
add_library(lint_only OBJECT EXCLUDE_FROM_ALL ${template_sources}
  ${PROJECT_SOURCE_DIR}/bench/generate.cc released/every_name.cc)
target_link_libraries(lint_only PRIVATE Millrace::sdk)
set_target_properties(lint_only PROPERTIES UNITY_BUILD OFF)
