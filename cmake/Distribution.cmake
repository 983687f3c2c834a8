# What an installation holds besides code, and the .deb that cpack makes of it all.
set(manual_dir ${PROJECT_SOURCE_DIR}/deploy/manual)
set(pages "")
foreach(program mrctl mr-master mr-worker)
  set(page ${PROJECT_BINARY_DIR}/share/man/man1/${program}.1.gz)
  add_custom_command(OUTPUT ${page}
    COMMAND ${manual_dir}/make-page $<TARGET_FILE:${program}> ${page}
    DEPENDS ${program} ${builtin_jobs} ${manual_dir}/make-page ${manual_dir}/help-to-man.awk
    VERBATIM)
  list(APPEND pages ${page})
  install(FILES ${manual_dir}/completion.bash DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()
add_custom_target(millrace_manual ALL DEPENDS ${pages})
add_dependencies(programs millrace_manual)

install(FILES ${pages} DESTINATION share/man/man1)
install(DIRECTORY docs/ DESTINATION share/doc/millrace)
install(FILES CHANGELOG.md DESTINATION share/doc/millrace)
install(DIRECTORY samples DESTINATION share/millrace)
install(DIRECTORY deploy/systemd/ DESTINATION lib/systemd/system)
include(cmake/Licences.cmake)

# CPack's settings are global, so they are left to a project that embeds Millrace.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# The project has no mailbox, and .invalid is reserved for an address that must reach nobody.
set(MILLRACE_MAINTAINER "The Millrace developers <millrace@maintainer.invalid>"
  CACHE STRING "Whom the .deb names as its maintainer")
if(NOT SKBUILD)
  string(TIMESTAMP package_date "%a, %d %b %Y 00:00:00 +0000" UTC)
  set(changelog ${PROJECT_BINARY_DIR}/share/doc/millrace/changelog)
  configure_file(deploy/debian/changelog.in ${changelog} @ONLY)
  add_custom_command(OUTPUT ${changelog}.gz COMMAND gzip -9nkf ${changelog} DEPENDS ${changelog} VERBATIM)
  target_sources(millrace_manual PRIVATE ${changelog}.gz)
  install(FILES ${changelog}.gz DESTINATION share/doc/millrace)
  install(FILES deploy/debian/lintian-overrides DESTINATION share/lintian/overrides RENAME millrace)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME millrace)
set(CPACK_PACKAGE_CONTACT ${MILLRACE_MAINTAINER})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The master, the worker, mrctl, the built-in jobs, the Python package, and the\nheaders and CMake package for writing jobs in C++.")
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)  # For S3.
# Only compiling a job needs these. The sdk image installs the same list.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "cmake, g++, make, libbz2-dev, libprotobuf-dev, libxxhash-dev, libzstd-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, gdb, python3, python3-cloudpickle")
include(CPack)
