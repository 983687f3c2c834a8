# What the jobs share: bytes/ lays out keys and numbers, and rows/ picks, orders and writes rows.
add_library(tables STATIC
  bytes/cell_bytes.cc bytes/exact.cc bytes/key_bytes.cc bytes/key_table.cc
  rows/filter.cc rows/lists.cc rows/ordered_rows.cc rows/row_order.cc rows/spelling.cc
  rows/whole_rows.cc)
target_link_libraries(tables PUBLIC Millrace::sdk line_pattern jobs_lib)

millrace_add_builtin_job(group group/combiner.cc group/group.cc group/group_order.cc group/totals.cc)
millrace_add_builtin_job(join
  join/hot_keys.cc join/join.cc join/join_records.cc join/join_sides.cc join/match_rows.cc
  join/spooled_rows.cc)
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
