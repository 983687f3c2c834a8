set(CMAKE_UNITY_BUILD ON)

add_library(client STATIC
  cluster/master_client.cc cluster/private_cluster.cc cluster/run_job.cc cluster/shared_folder.cc
  pipes/aligned_table.cc pipes/piped_job.cc pipes/standard_output.cc
  process/child.cc process/interrupt.cc
  report/console.cc report/job_details.cc report/job_report.cc report/json.cc
  report/status_feed.cc report/table.cc
  request/describe.cc request/job_flags.cc request/job_package.cc request/parameter_flags.cc
  request/places.cc)
target_link_libraries(client PUBLIC common_rpc proto_control s3)

add_subdirectory(hadoop)

add_executable(mrctl
  main.cc commands/follow.cc commands/hadoop.cc commands/inspect.cc commands/new.cc
  commands/python.cc commands/replay.cc commands/s3.cc commands/start.cc commands/stream.cc
  commands/ui.cc)
target_link_libraries(mrctl PRIVATE client client_hadoop)

# Nothing here touches a record, so a quick build matters more than the last of the speed.
target_compile_options(client PRIVATE -O1)
target_compile_options(mrctl PRIVATE -O1)

# What mrctl new copies.
foreach(name CMakeLists.txt README.md job.cc job.h job_test.cc main.cc)
  configure_file(template/${name} ${PROJECT_BINARY_DIR}/share/millrace/template/${name} COPYONLY)
endforeach()
