#pragma once

#include <string>
#include <vector>

#include "jobs/tables/rows/filter.h"
#include "jobs/tables/rows/lists.h"

namespace millrace::tables {

// Declares the sort job for a table: whole rows, by the columns in `order`.
void SortRows(TableJob& job, const mr::RowOptions& options, const std::vector<std::string>& order,
              const std::vector<Condition>& conditions);

}  // namespace millrace::tables
