// Lets a job's parameters be typed as mrctl's own options are.
#pragma once

#include <string>
#include <vector>

#include "common/flags.h"

namespace millrace {

// Rewrites each --NAME VALUE, --NAME=VALUE or --NAME that `flags` does not know as -D NAME=VALUE.
// It asks the job for its parameters only if there is such a word. The job is the plain word that
// has `words_before_job` others before it.
absl::StatusOr<std::vector<std::string>> SpellOutParameters(
    const Flags& flags, const std::vector<std::string>& arguments, int words_before_job);

}  // namespace millrace
