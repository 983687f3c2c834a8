add_library(client_hadoop STATIC arguments.cc configuration.cc ship.cc translate.cc)
target_link_libraries(client_hadoop PUBLIC common proto_control)
target_compile_options(client_hadoop PRIVATE -O1)

# The `hadoop` command. It is in no folder of the usual PATH, so that it shadows nobody's real one.
# mrjob looks for a Streaming jar in the folder above the command's, and never opens it.
file(GLOB_RECURSE command_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/command
  command/bin/hadoop command/*.jar command/*.py)
foreach(file ${command_files})
  configure_file(command/${file} ${PROJECT_BINARY_DIR}/libexec/hadoop/${file} COPYONLY)
endforeach()
install(DIRECTORY command/ DESTINATION libexec/hadoop USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
