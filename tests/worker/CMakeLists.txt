millrace_add_test(worker_test
  SOURCES disk_test.cc fetch_plan_test.cc packing_test.cc read_ahead_test.cc settings_test.cc
    shuffle_test.cc task_process_test.cc
  LIBRARIES worker_core)
target_compile_definitions(worker_test PRIVATE SUPERVISOR="$<TARGET_FILE:mr-supervisor>")
add_dependencies(worker_test mr-supervisor)
