pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)

add_library(mr-web MODULE module/module.cc)
target_link_libraries(mr-web PRIVATE PkgConfig::HTTPLIB PkgConfig::PROMETHEUS OpenSSL::SSL)
set_target_properties(mr-web PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
install(TARGETS mr-web DESTINATION libexec)

file(GLOB assets CONFIGURE_DEPENDS assets/*)
add_custom_command(OUTPUT assets.cc
  COMMAND ${CMAKE_COMMAND} -D "ASSETS=${assets}" -D OUTPUT=assets.cc -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS ${assets} Embed.cmake VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/assets.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(master_web OBJECT api.cc metrics.cc parts.cc site.cc ${CMAKE_CURRENT_BINARY_DIR}/assets.cc)
target_link_libraries(master_web PUBLIC master_files proto_control)
add_dependencies(master_web mr-web)
set_target_properties(master_web PROPERTIES UNITY_BUILD ON)

target_compile_options(mr-web PRIVATE -O1)
target_compile_options(master_web PRIVATE -O1)
