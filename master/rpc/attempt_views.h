// A job's attempts and their logs, as the Control service tells them.
#pragma once

#include <functional>

#include "master/master.h"
#include "proto/control.pb.h"

namespace millrace {

// An error from it ends the call.
template <class Message>
using Sender = std::function<absl::Status(const Message&)>;

absl::Status SendAttempts(Master& master, const proto::JobRef& ref,
                          const Sender<proto::AttemptStatus>& send);

// `is_heard` says whether the client is still there, which a quiet job would not otherwise show.
absl::Status SendLogs(Master& master, const proto::JobRef& ref,
                      const Sender<proto::AttemptLog>& send, const std::function<bool()>& is_heard);

}  // namespace millrace
