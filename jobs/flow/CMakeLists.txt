# Apart from main, so that tests can run the jobs in their own process.
add_library(flow_jobs STATIC flowsort.cc flowsum.cc packed_flow.cc phones.cc traffic.cc)
target_link_libraries(flow_jobs PUBLIC Millrace::sdk)

foreach(name flowsort flowsum)
  millrace_add_builtin_job(${name} ${name}_main.cc)
  target_link_libraries(job_${name} PRIVATE flow_jobs)
endforeach()
