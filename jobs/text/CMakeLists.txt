millrace_add_builtin_job(wordcount wordcount.cc)

add_library(line_pattern STATIC line_pattern.cc)
target_link_libraries(line_pattern PUBLIC common_base millrace_re2)

millrace_add_builtin_job(grep grep.cc)
target_link_libraries(job_grep PRIVATE line_pattern)
