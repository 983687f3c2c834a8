// From a submission to a job that is stored and has its output claimed, or to a refusal that
// leaves nothing behind.
#pragma once

#include <memory>

#include "master/output/output.h"
#include "master/scheduler/records.h"
#include "master/store/blob_store.h"
#include "master/store/job_store.h"

namespace millrace {

// A job, with what it holds until it ends.
struct AdmittedJob {
  std::shared_ptr<const JobSpec> spec;
  BlobStore::Pin blobs;
  std::shared_ptr<Output> output;
};

// It waits for the file system or S3, so call it with no lock held. Any thread may. An error has
// the code that Control.Submit states for it.
absl::StatusOr<AdmittedJob> Admit(const proto::Submission& submission, Time now,
                                  const Claimant& claimant, JobStore& store, BlobStore& blobs);

// Releases whatever a crash within Admit left claimed. Call it at the start, before any Admit.
absl::Status ReleaseUnadmitted(JobStore& store);

}  // namespace millrace
