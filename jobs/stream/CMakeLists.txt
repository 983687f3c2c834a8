add_library(stream_keys STATIC keys/java_text.cc keys/key_fields.cc keys/key_order.cc)
target_link_libraries(stream_keys PUBLIC common_base jobs_lib)

millrace_add_builtin_job(stream
  aggregate.cc stream.cc
  command/child.cc command/command.cc command/environment.cc command/leftovers.cc
  command/side_files.cc config/config.cc config/properties.cc config/unsupported.cc)
# Only libarchive's tar, zip and gzip readers are linked, so its other dependencies are not needed.
millrace_find_archives(unpacking_archives archive nettle lzma zstd bz2 z)
target_link_libraries(job_stream PRIVATE stream_keys common_base ${unpacking_archives})
