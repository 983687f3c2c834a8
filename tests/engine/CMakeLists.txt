millrace_add_test(engine_test
  SOURCES input_test.cc quotes_test.cc sort_test.cc task_test.cc
  LIBRARIES Millrace::sdk common_base proto_task_lite)
