// mrctl hadoop, which says where the stand-in for Hadoop's own command is.
#include "client/commands/commands.h"
#include "client/report/console.h"
#include "client/request/places.h"
#include "common/flags.h"

namespace millrace {

int HadoopCommand(const Arguments& arguments) {
  Flags flags("mrctl hadoop",
              "Finds the `hadoop` command through which mrjob and Luigi run jobs on Millrace.");
  flags.AddSwitch("--bin-dir", [] {}, "Print its folder, to be put on the PATH").Required();
  if (const auto exit_status = flags.Parse(arguments)) return *exit_status;
  PrintResult((Prefix() / "libexec/hadoop/bin").native());
  return kExitSucceeded;
}

}  // namespace millrace
