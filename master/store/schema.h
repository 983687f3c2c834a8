// The tables of jobs.sqlite, and how those of each earlier release become today's.
#pragma once

#include "master/store/database.h"

namespace millrace {

// Brings an empty or older database to the present version, and refuses a newer one. Call it
// within a transaction, so that a master that dies leaves the version that it found.
absl::Status Migrate(Database& database);

}  // namespace millrace
