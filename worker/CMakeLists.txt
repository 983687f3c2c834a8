add_library(worker_process_tree STATIC supervisor/process_tree.cc)
target_link_libraries(worker_process_tree PUBLIC common_base)

# It is started for every attempt, and a static program starts several times faster.
add_executable(mr-supervisor supervisor/main.cc)
target_link_libraries(mr-supervisor PRIVATE worker_process_tree)
set_target_properties(mr-supervisor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
if(NOT MILLRACE_SANITIZE)
  target_link_options(mr-supervisor PRIVATE -static)
endif()

# All that needs no gRPC.
add_library(worker_core STATIC
  addresses.cc budget.cc mount_watch.cc worker.cc
  attempt/attempt_runner.cc attempt/judge.cc attempt/task_process.cc
  disk/blob_cache.cc disk/work_folder.cc
  objects/fetch_memory.cc objects/object_server.cc objects/read_ahead.cc objects/staging.cc
  shuffle/chunk_codec.cc shuffle/fetch_plan.cc shuffle/fetcher.cc shuffle/map_log.cc
  shuffle/packing_sink.cc shuffle/prober.cc
  shuffle/run_links.cc shuffle/run_receiver.cc shuffle/run_sender.cc shuffle/run_store.cc
  shuffle/thread_clock.cc)
millrace_find_archives(zstd_archive zstd)
target_link_libraries(worker_core PUBLIC common s3 proto_orders proto_shuffle worker_process_tree
  PRIVATE ${zstd_archive})

add_library(worker_rpc STATIC master_link.cc serve.cc shuffle/shuffle_rpc.cc)
target_link_libraries(worker_rpc PUBLIC worker_core common_rpc proto_dispatch)
set_target_properties(worker_core worker_rpc PROPERTIES UNITY_BUILD ON)

add_executable(mr-worker main.cc)
target_link_libraries(mr-worker PRIVATE worker_rpc)
add_dependencies(mr-worker mr-supervisor mr-unpack)
