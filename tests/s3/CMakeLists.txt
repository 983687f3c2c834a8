millrace_add_test(s3_test SOURCES rules_test.cc LIBRARIES s3)
