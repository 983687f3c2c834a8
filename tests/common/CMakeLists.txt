millrace_add_test(common_test
  SOURCES coder_test.cc exact_sum_test.cc files_test.cc parsing_test.cc spawn_test.cc text_test.cc
  LIBRARIES common)
