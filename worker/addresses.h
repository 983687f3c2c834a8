// Where a worker listens, and where it tells the others to find it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/rpc/address.h"

namespace millrace {

struct WorkerAddresses {
  Address listen;
  Address advertise;  // Port 0 stands for the port that is bound.
};

// This machine's address on the way to `peer`. It sends nothing there. UNAVAILABLE if the name or
// the route is not known, which may pass.
absl::StatusOr<std::string> LocalHostToward(const Address& peer);

// An address with no host is one that was not given. `find_own_host` is LocalHostToward(master).
absl::StatusOr<WorkerAddresses> ChooseAddresses(
    WorkerAddresses given, const std::function<absl::StatusOr<std::string>()>& find_own_host);

}  // namespace millrace
