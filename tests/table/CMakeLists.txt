millrace_add_test(table_test SOURCES cells_test.cc misreads_test.cc table_test.cc LIBRARIES Millrace::sdk)
