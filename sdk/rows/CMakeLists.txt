find_path(MILLRACE_SIMDJSON simdjson.cpp PATHS /usr/local/src/millrace/simdjson
  DOC "The folder of simdjson.h and simdjson.cpp, which scripts/install-packages unpacks" REQUIRED)

target_sources(sdk PRIVATE
  decimal_mark.cc dialect.cc file_layout.cc first_file.cc header_line.cc json_fields.cc
  json_marks.cc json_paths.cc json_scanner.cc reader.cc rows.cc simdjson.cc)
target_include_directories(sdk SYSTEM PRIVATE ${MILLRACE_SIMDJSON})
# The library's own code draws warnings, and its private names may be anything.
set_source_files_properties(simdjson.cc TARGET_DIRECTORY sdk PROPERTIES
  COMPILE_OPTIONS -w SKIP_UNITY_BUILD_INCLUSION ON)
# GCC would join a cell's fields into one vector load, which then waits for their separate stores.
set_source_files_properties(json_fields.cc json_scanner.cc reader.cc TARGET_DIRECTORY sdk PROPERTIES
  COMPILE_OPTIONS -fno-tree-slp-vectorize)
