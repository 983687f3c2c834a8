millrace_add_builtin_job(wordcount wordcount.cc)

add_library(line_pattern STATIC line_pattern.cc)
target_link_libraries(line_pattern PUBLIC common_base millrace_re2)

add_library(matching_lines STATIC literal_search.cc matching_lines.cc pattern_literals.cc)
target_link_libraries(matching_lines PUBLIC Millrace::sdk line_pattern)

millrace_add_builtin_job(grep grep.cc)
target_link_libraries(job_grep PRIVATE matching_lines)
