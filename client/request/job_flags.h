// JOB and its options, as run, submit and replay take them.
#pragma once

#include <string>

#include "client/request/job_request.h"
#include "common/flags.h"

namespace millrace {

// JOB, and the options that decide what its tasks do.
void AddTaskFlags(Flags& flags, JobRequest& request);

// The options that decide what becomes of the job as a whole: its output, name, tries and time.
void AddJobFlags(Flags& flags, JobRequest& request);

// These are among the above, and mrctl stream has them too.
void AddEncodingFlag(Flags& flags, std::string& encoding);
void AddBadRecordsFlag(Flags& flags, proto::Settings& settings);
void AddNoBackupsFlag(Flags& flags, proto::Submission& job);
void AddNameAndPriorityFlags(Flags& flags, proto::Submission& job);

// As Flags::Parse, but it takes the job's parameters as flags too, and --help goes on to list them,
// or else the built-in jobs. `words_before_job` is how many plain words `flags` takes before JOB.
std::optional<int> ParseJobFlags(Flags& flags, const std::vector<std::string>& arguments,
                                 const JobRequest& request, int words_before_job = 0);

// What AddTaskFlags would read back as this request, quoted for a shell; "" if it cannot say it.
std::string ReplayArguments(const JobRequest& request);

}  // namespace millrace
