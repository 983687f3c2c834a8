millrace_add_test(master_test
  SOURCES listing_test.cc output_test.cc rounds_test.cc scheduler_test.cc scratch_test.cc
    splits_test.cc store_test.cc
  LIBRARIES master_files)

add_executable(simulator
  simulator/bad_machine.cc simulator/fake_attempts.cc simulator/fake_master.cc
  simulator/fake_worker.cc simulator/main.cc simulator/model.cc simulator/referee.cc
  simulator/storm.cc)
target_link_libraries(simulator PRIVATE master_scheduler)
# Unlike other tests it is optimised, since its worth is in the number of seeds. Without SHELL:,
# CMake drops the flag as a repeat.
target_compile_options(simulator PRIVATE SHELL:-O2)
add_test(NAME simulator COMMAND simulator --seeds 5000)
