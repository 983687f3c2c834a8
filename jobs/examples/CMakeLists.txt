# Jobs to read and copy. Each is built as build/examples/NAME.
foreach(name components hadoop_flow hadoop_weather hottest inverted_index join max_temperature
    pagerank revenue sessions takings tfidf traffic yearly)
  millrace_add_job(example_${name} ${name}.cc)
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()
