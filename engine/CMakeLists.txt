add_library(engine STATIC
  compression.cc executable.cc failure.cc pages.cc run_task.cc totals.cc ${PROJECT_SOURCE_DIR}/proto/rounds.cc
  collect/bucket_collector.cc collect/collector.cc collect/cutoff_collector.cc
  collect/dense_table.cc collect/fold_table.cc collect/folding_collector.cc
  collect/sorting_collector.cc
  input/byte_scan.cc input/decompressed.cc input/input_file.cc input/line_chunks.cc
  input/line_ends.cc input/packing.cc input/quotes.cc input/row_start.cc input/served_objects.cc
  input/split_lines.cc input/stored_file.cc input/text_check.cc input/unpacker_process.cc
  input/unpacker_thread.cc
  output/part_files.cc
  sort/buckets.cc sort/checksum.cc sort/entry_sort.cc sort/groups.cc sort/key_sample.cc
  sort/merge.cc sort/partitioner.cc sort/reduction.cc sort/run_reader.cc sort/run_readers.cc
  sort/run_writer.cc sort/sort_buffer.cc
  tasks/check_job.cc tasks/describe.cc tasks/emit.cc tasks/map.cc tasks/map_digest.cc
  tasks/plan.cc tasks/plan_graph.cc tasks/record_blame.cc tasks/reduce.cc tasks/round_reader.cc
  tasks/sample.cc tasks/saved_runs.cc tasks/survey.cc tasks/task_context.cc)
target_include_directories(engine PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(engine PRIVATE common_base proto_task_lite Threads::Threads)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(engine PRIVATE sort/checksum_avx2.cc)
  set_source_files_properties(sort/checksum_avx2.cc PROPERTIES
    COMPILE_OPTIONS -mavx2 SKIP_UNITY_BUILD_INCLUSION ON)
endif()
