add_library(tables STATIC
  cell_bytes.cc exact.cc filter.cc key_bytes.cc key_table.cc lists.cc ordered_rows.cc
  row_order.cc spelling.cc whole_rows.cc)
target_link_libraries(tables PUBLIC Millrace::sdk line_pattern jobs_lib)

millrace_add_builtin_job(group combiner.cc group.cc totals.cc)
millrace_add_builtin_job(join join.cc join_sides.cc spooled_rows.cc)
millrace_add_builtin_job(select select.cc)
millrace_add_builtin_job(top top.cc)
foreach(name group join select top)
  target_link_libraries(job_${name} PRIVATE tables)
endforeach()
# As one file, so that the work on each row is inlined into the loop over them.
set_target_properties(job_group job_join PROPERTIES UNITY_BUILD ON)
# GCC would join neighbouring fields into one vector load, which then waits for their separate stores.
foreach(target tables job_group job_join)
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
endforeach()
