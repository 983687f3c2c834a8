# ISA-L's deflate, inflate and CRC as the objects MILLRACE_ISAL_OBJECTS, which go into an archive of
# ours: jobs are static, and Debian has no archive of it. Without it, gzip is left to zlib.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
find_path(MILLRACE_ISAL igzip/igzip_inflate.c PATHS /usr/local/src/millrace/isa-l
  DOC "The source of ISA-L 2.31, which scripts/install-packages unpacks")
find_program(MILLRACE_NASM nasm)
if(NOT MILLRACE_ISAL OR NOT MILLRACE_NASM)
  message(NOTICE "Millrace will use zlib for gzip, which is several times slower than ISA-L. For that, "
    "install nasm and set MILLRACE_ISAL to the source of ISA-L 2.31; scripts/install-packages build does both.")
  return()
endif()

block(PROPAGATE MILLRACE_ISAL_OBJECTS)
  set(sources crc/crc_base.c)
  foreach(name adler32_base encode_df flatten_ll huff_codes hufftables_c igzip igzip_base igzip_icf_base
      igzip_icf_body igzip_inflate)
    list(APPEND sources igzip/${name}.c)
  endforeach()
  list(TRANSFORM sources PREPEND ${MILLRACE_ISAL}/)
  add_library(millrace_isal OBJECT ${sources})
  target_include_directories(millrace_isal PRIVATE ${MILLRACE_ISAL}/include)
  # As a library's code, it is neither sanitized, held to our warnings nor linted.
  set_target_properties(millrace_isal PROPERTIES
    COMPILE_OPTIONS "-O2;-ffunction-sections;-fdata-sections;-fvisibility=hidden;-w"
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  set(MILLRACE_ISAL_OBJECTS $<TARGET_OBJECTS:millrace_isal>)

  # Each routine comes in versions for several instruction sets, and its first call picks one.
  file(GLOB routines ${MILLRACE_ISAL}/crc/crc16_*.asm ${MILLRACE_ISAL}/crc/crc32_*.asm)
  list(APPEND routines ${MILLRACE_ISAL}/crc/crc_multibinary.asm)
  foreach(name adler32_avx2_4 adler32_sse encode_df_04 encode_df_06 igzip_body
      igzip_decode_block_stateless_01 igzip_decode_block_stateless_04 igzip_deflate_hash igzip_finish
      igzip_gen_icf_map_lh1_04 igzip_gen_icf_map_lh1_06 igzip_icf_body_h1_gr_bt igzip_icf_finish
      igzip_inflate_multibinary igzip_multibinary igzip_set_long_icf_fg_04 igzip_set_long_icf_fg_06
      igzip_update_histogram_01 igzip_update_histogram_04 proc_heap rfc1951_lookup)
    list(APPEND routines ${MILLRACE_ISAL}/igzip/${name}.asm)
  endforeach()

  # CMake's own support for nasm would hand it the C++ compiler's flags.
  set(objects "")
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/isa-l)
  foreach(routine ${routines})
    cmake_path(GET routine STEM name)
    set(object ${PROJECT_BINARY_DIR}/isa-l/${name}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${MILLRACE_NASM} -f elf64 -DAS_FEATURE_LEVEL=10 -DHAVE_AS_KNOWS_AVX512
        -I ${MILLRACE_ISAL}/include/ -I ${MILLRACE_ISAL}/igzip/ -o ${object} ${routine}
      DEPENDS ${routine} COMMENT "Assembling ISA-L's ${name}" VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  add_custom_target(millrace_isal_routines DEPENDS ${objects})
  add_dependencies(millrace_isal millrace_isal_routines)
  list(APPEND MILLRACE_ISAL_OBJECTS ${objects})
endblock()
