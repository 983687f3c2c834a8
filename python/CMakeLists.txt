# The package `millrace`: its extension module, and where its files go.
if(NOT SKBUILD AND NOT Python_EXECUTABLE AND EXISTS /usr/bin/python3)
  set(Python_EXECUTABLE /usr/bin/python3)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

if(SKBUILD)
  # A wheel's module keeps to Python's stable ABI, and so serves every version. That needs the newer
  # nanobind that pip brings, whose own part is then the package nanobind-backend.
  find_package(nanobind 3.1 CONFIG REQUIRED)
  set(linking BACKEND_MODULE nanobind_backend)
else()
  # Debian's source, which scripts/install-packages unpacks, so that this build needs no PyPI.
  find_package(nanobind CONFIG QUIET HINTS /usr/local/src/millrace/nanobind/cmake)
  if(NOT nanobind_FOUND)
    message(FATAL_ERROR "Cannot find nanobind. Set nanobind_DIR to the folder cmake in its source, or "
      "leave the Python package out with -DMILLRACE_PYTHON=OFF.")
  endif()
  set(linking "")
endif()
nanobind_add_module(python_engine NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${linking}
  engine/items.cc engine/job.cc engine/json_objects.cc engine/key_function.cc engine/keys.cc
  engine/module.cc engine/objects.cc engine/output.cc engine/shuffle.cc engine/shuffle_reader.cc
  engine/shuffle_writer.cc engine/sources.cc engine/steps.cc engine/table_sources.cc engine/values.cc
  ${PROJECT_SOURCE_DIR}/jobs/tables/bytes/key_table.cc
  ${PROJECT_SOURCE_DIR}/jobs/tables/join/spooled_rows.cc)
if(NOT SKBUILD)
  # The library's own code is neither held to our warnings nor linted.
  target_compile_options(nanobind-static PRIVATE -w)
  set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
endif()
target_compile_definitions(python_engine PRIVATE MILLRACE_VERSION="${PROJECT_VERSION}")
target_include_directories(python_engine PRIVATE $<TARGET_PROPERTY:sdk,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(python_engine SYSTEM PRIVATE
  ${PROJECT_BINARY_DIR}/generated/lite ${MILLRACE_SIMDJSON})

# Debian's archives cannot go into a shared object, so this takes our libraries without the ones
# that they bring to a job executable, and links the shared builds of those.
foreach(library sdk engine common_base proto_task_lite)
  set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${library} PRIVATE -fno-semantic-interposition)
  add_dependencies(python_engine ${library})
  target_link_libraries(python_engine PRIVATE $<TARGET_FILE:${library}>)
endforeach()
target_link_libraries(python_engine PRIVATE protobuf::libprotobuf-lite z bz2 zstd xxhash)
target_link_options(python_engine PRIVATE LINKER:--exclude-libs,ALL)

# The build folder has the package where an installation does, made of links to these files.
set(package lib/python3/dist-packages/millrace)
set_target_properties(python_engine PROPERTIES
  UNITY_BUILD ON OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${package})
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/millrace
  millrace/*.py millrace/*.pyi millrace/*.sh millrace/py.typed)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${package}/bin ${PROJECT_BINARY_DIR}/${package}/task)
foreach(file ${files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/millrace/${file}
    ${PROJECT_BINARY_DIR}/${package}/${file} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../../../../bin/mrctl ${PROJECT_BINARY_DIR}/${package}/bin/mrctl SYMBOLIC)

# In a wheel the package's folder is the whole installation, and so holds bin/mrctl itself.
if(SKBUILD)
  install(TARGETS python_engine DESTINATION .)
else()
  install(TARGETS python_engine DESTINATION ${package})
  install(DIRECTORY millrace/ ${PROJECT_BINARY_DIR}/${package}/bin DESTINATION ${package}
    USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endif()
