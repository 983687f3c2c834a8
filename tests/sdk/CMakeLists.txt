millrace_add_test(sdk_test
  SOURCES bypass_test.cc codec_test.cc dense_test.cc job_test.cc json_test.cc rounds_test.cc
    rows_test.cc skew_test.cc text_test.cc
  LIBRARIES Millrace::sdk)
