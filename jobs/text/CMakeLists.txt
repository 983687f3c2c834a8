millrace_add_builtin_job(wordcount wordcount.cc)

millrace_add_builtin_job(grep grep.cc line_pattern.cc)
millrace_find_archives(re2_archive re2)
target_link_libraries(job_grep PRIVATE ${re2_archive})
