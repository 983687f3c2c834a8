// What the commands that talk to a standing cluster have in common.
#pragma once

#include "client/cluster/run_job.h"
#include "client/commands/commands.h"
#include "client/report/console.h"

namespace millrace {

// Adds the master's flags, parses, and calls `act` with a MasterClient. That returns an exit
// status, or an error to refuse with.
template <class Act>
int WithMaster(Flags& flags, const Arguments& arguments, Act act) {
  MasterFlags options;
  options.AddFlags(flags);
  if (const std::optional<int> exit_status = flags.Parse(arguments)) return *exit_status;
  const auto connect_and_act = [&]() -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(MasterClient master, options.Connect());
    return act(master);
  };
  const absl::StatusOr<int> exit_status = connect_and_act();
  return exit_status.ok() ? *exit_status : Refuse(exit_status.status());
}

// The same for a command that takes an ID: `act` gets that job's status too.
template <class Act>
int WithJob(Flags& flags, const Arguments& arguments, Act act) {
  std::string id;
  flags.AddText("ID", "", id, "The job, as mrctl jobs lists it; its start or end will do")
      .Required();
  return WithMaster(flags, arguments, [&](MasterClient& master) -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(const proto::JobStatus job, master.GetJob(id));
    return act(master, job);
  });
}

}  // namespace millrace
