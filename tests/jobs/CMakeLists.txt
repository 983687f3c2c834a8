millrace_add_test(grep_test SOURCES grep_test.cc LIBRARIES matching_lines)
