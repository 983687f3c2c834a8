// The one folder that a cluster in containers shares with its host, as compose.yaml sets it up.
// The cluster leaves two files in it: .millrace/token, and .millrace/path with its own name for
// the folder. From those, mrctl needs no flags on either side of the container's wall.
#pragma once

#include <optional>
#include <string>

#include "client/request/job_package.h"
#include "common/system/files.h"

namespace millrace {

struct SharedFolder {
  Path here;   // Absolute, without links.
  Path there;  // As the cluster sees it.
  std::string token;
};

// $MR_DATA, or else the nearest that is, or is data/ in, the current folder or one above it. One
// whose files this user cannot read does not count.
std::optional<SharedFolder> FindSharedFolder();

// Rewrites a packaged job's paths for the cluster. One that lies outside the folder is refused,
// since in a container it would name another file or none. Pipes, standard output and S3's
// paths stay.
absl::Status Relocate(const SharedFolder& folder, JobPackage& package);

}  // namespace millrace
