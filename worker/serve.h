// Puts a worker's parts together, and takes them apart again.
#pragma once

#include <stop_token>
#include <string>

#include "common/rpc/credentials.h"
#include "worker/addresses.h"

namespace millrace {

// The flags. Zero or empty asks for the default.
struct WorkerOptions {
  Address master = DefaultMasterAddress();
  WorkerAddresses addresses;
  std::string work_dir;
  uint32_t slots = 0;
  uint64_t memory_bytes = 0;
  CredentialFlags credentials;
  std::string held_task;
  std::string blob_dir;
};

// Works until `stop`, or after `drain` until no job needs this worker. By then its tasks are dead
// and its files are gone. An error means that it could not start or was refused.
absl::Status ServeAsWorker(const WorkerOptions& options, const std::stop_token& drain,
                           const std::stop_token& stop);

}  // namespace millrace
