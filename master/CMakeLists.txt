add_library(master_scheduler STATIC
  scheduler/job_list.cc scheduler/scheduler.cc scheduler/splits.cc scheduler/tally.cc
  scheduler/turns.cc scheduler/worker_events.cc
  scheduler/job/attempts.cc scheduler/job/backups.cc scheduler/job/failures.cc
  scheduler/job/graph.cc scheduler/job/job.cc scheduler/job/job_workers.cc
  scheduler/job/life_cycle.cc scheduler/job/recovery.cc scheduler/job/retries.cc
  scheduler/job/round_status.cc scheduler/job/saving.cc scheduler/job/shown_request.cc
  scheduler/job/stage.cc scheduler/job/starting.cc scheduler/job/task_orders.cc
  scheduler/job/tasks.cc
  scheduler/shuffle/homes.cc scheduler/shuffle/shuffle.cc scheduler/shuffle/shuffles.cc
  scheduler/workers/health.cc scheduler/workers/network.cc scheduler/workers/roster.cc
  ${PROJECT_SOURCE_DIR}/proto/rounds.cc ${PROJECT_SOURCE_DIR}/proto/splits.cc)
target_link_libraries(master_scheduler PUBLIC common proto_orders)

add_library(master_files STATIC
  admission.cc folders.cc input/glob.cc input/listing.cc input/s3_listing.cc output/claim.cc
  output/commit.cc output/guards.cc output/leftovers.cc output/output.cc output/s3_claim.cc
  output/s3_folder.cc output/s3_output.cc output/s3_uploads.cc scratch.cc storage.cc
  store/blob_store.cc store/database.cc store/job_store.cc store/job_store_reads.cc store/schema.cc)
target_link_libraries(master_files PUBLIC master_scheduler s3 PRIVATE SQLite::SQLite3)

add_subdirectory(web)

add_executable(mr-master
  main.cc master.cc rpc/attempt_views.cc rpc/control_service.cc rpc/discovery.cc
  rpc/dispatch_service.cc)
millrace_find_archives(reflection grpc++_reflection)
target_link_libraries(mr-master PRIVATE
  ${reflection} master_web master_files common_rpc proto_control proto_dispatch)

# These wait for disks and sockets, so a quick build matters more than the last of the speed.
target_compile_options(master_files PRIVATE -O1)
target_compile_options(mr-master PRIVATE -O1)

# Most of each file's compile time is Protobuf's headers.
set_target_properties(master_scheduler master_files mr-master PROPERTIES UNITY_BUILD ON)
