// Takes a request all the way: to a cluster, through its run, and to the closing summary.
#pragma once

#include "client/cluster/master_client.h"
#include "client/request/job_request.h"
#include "common/flags.h"
#include "common/rpc/credentials.h"

namespace millrace {

// How to reach a standing cluster.
struct MasterFlags {
  // --master (or MR_MASTER), --token-file and --tls-ca. Returns the first.
  Flag AddFlags(Flags& flags);
  absl::StatusOr<MasterClient> Connect() const;

  Address address = DefaultMasterAddress();
  CredentialFlags credentials;
};

struct RunOptions {
  // Each flag's target is the field of its name.
  void AddReportFlags(Flags& flags);    // --quiet and --logs.
  void AddPrivateFlags(Flags& flags);   // --workers and --memory.
  Flag AddStandingFlags(Flags& flags);  // --detach and the master's. Returns --master.
  void AddStatusFlag(Flags& flags);     // --status-fd, which is hidden.

  bool quiet = false;
  bool logs = false;
  bool json = false;  // Prints the final status.
  // If set, a pipe that takes a StatusFeed in place of the usual report. The job is cancelled if
  // its reader goes away.
  uint32_t status_fd = 0;
  // Leaves what would be printed in its scratch folder, and returns only once interrupted.
  bool keeps_output = false;

  bool on_private_cluster = false;
  uint32_t workers = 1;
  uint64_t memory_bytes = 0;  // Of each worker. 0 shares out the machine's.

  MasterFlags master;
  bool detach = false;
};

struct JobOutcome {
  enum Kind {
    kSucceeded,  // Or was accepted, if detached.
    kFailed,     // Or was cancelled, or lost from sight.
    kRefused,    // No job was made.
  };

  int ExitStatus() const;

  Kind kind;
  // Of a refusal. NOT_FOUND, FAILED_PRECONDITION and ALREADY_EXISTS are the master's verdicts on
  // the inputs and the output, as in control.proto.
  absl::StatusCode code = absl::StatusCode::kOk;
};

// Prints all that the user needs to know, errors included. Ctrl-C cancels the job. Call it once,
// before any thread starts.
JobOutcome RunJob(const JobRequest& request, const RunOptions& options);

JobOutcome OutcomeOf(const proto::JobStatus& ended_job);

}  // namespace millrace
