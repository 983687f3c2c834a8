// mr-master
#include <grpcpp/server.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "common/flags.h"
#include "common/log.h"
#include "common/system/stop.h"
#include "common/text/s3_url.h"
#include "common/text/text.h"
#include "master/folders.h"
#include "master/rpc/services.h"
#include "master/web/site.h"

namespace millrace {
namespace {

struct CommandLine {
  Address listen = DefaultMasterAddress();
  SiteOptions site;
  std::string state_dir;
  std::string scratch_dir;
  std::string blob_dir;
  MasterOptions master;
  CredentialFlags credentials;
};

// Returns --http.
Flag AddFlags(Flags& flags, CommandLine& line) {
  flags.AddAddress("--listen", line.listen, "Where clients and workers call");
  const Flag http = flags.AddAddress("--http", line.site.listen, "Where the web page is served");
  flags.AddAddress("--http-advertise", line.site.advertised, "Where browsers reach the web page")
      .Default("as --http");
  flags.AddText("--state-dir", "DIR", line.state_dir, "Where jobs are kept, on a local disk")
      .Default("~/.local/state/millrace/master");
  flags.AddText(
      "--scratch-dir", "DIR", line.scratch_dir,
      "A folder that all workers see, or one in S3, for clients' standard input and output");
  flags.AddDuration("--worker-timeout", line.master.worker_timeout,
                    "How long a worker may be silent before its work is given to others");
  line.credentials.AddServerFlags(flags);
  flags.AddNumber("--private", line.master.private_workers, 1, UINT32_MAX, "").Hidden();
  flags.AddText("--blob-dir", "DIR", line.blob_dir, "Where shipped files are kept").Hidden();
  return http;
}

absl::StatusOr<MasterOptions> FinishOptions(const CommandLine& line) {
  MasterOptions options = line.master;
  if (options.worker_timeout < std::chrono::milliseconds(100)) {
    return absl::InvalidArgumentError("--worker-timeout must be at least 100ms");
  }
  options.state_dir = line.state_dir;
  if (options.state_dir.empty()) {
    ASSIGN_OR_RETURN(const Path user_state, UserStateFolder());
    options.state_dir = user_state / "master";
  }
  std::error_code error;
  options.state_dir = std::filesystem::absolute(options.state_dir, error);
  if (error) return ErrnoError("find", line.state_dir, error.value());
  options.blob_dir = line.blob_dir.empty() ? options.state_dir / "blobs" : Path(line.blob_dir);
  if (IsS3Url(line.scratch_dir)) {
    RETURN_IF_ERROR(WithContext("--scratch-dir", s3::CheckUrl(line.scratch_dir)));
    options.scratch_dir = line.scratch_dir;
  } else if (IsS3UrlShortOfSlashes(line.scratch_dir)) {
    return absl::InvalidArgumentError("--scratch-dir lacks a slash; write s3://BUCKET/FOLDER");
  } else if (!line.scratch_dir.empty()) {
    ASSIGN_OR_RETURN(options.scratch_dir,
                     Resolve(std::filesystem::absolute(line.scratch_dir, error)));
  }
  return options;
}

// Each worker and each waiting client takes a descriptor.
void RaiseDescriptorLimit() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Returns only if the master could not start.
absl::Status ServeUntilStopped(const CommandLine& line) {
  ASSIGN_OR_RETURN(const MasterOptions options, FinishOptions(line));
  if (options.is_private()) SetLogLevel(LogLevel::kError);
  StopSignals stop(/*watch_standard_input=*/options.is_private());
  RaiseDescriptorLimit();
  std::signal(SIGXFSZ, SIG_IGN);  // A file that passes `ulimit -f` is an error that names it.
  ASSIGN_OR_RETURN(const Credentials credentials, line.credentials.Load(IfNoToken::kMake));
  ASSIGN_OR_RETURN(Master* const master, Master::Open(options));

  std::optional<Site> site;
  if (!options.is_private()) {
    OfferHealthAndReflection();
    ASSIGN_OR_RETURN(site, Site::Open(*master, line.site, credentials));
  }
  const auto control = MakeControlService(*master, credentials, site ? &site->page() : nullptr);
  const auto dispatch = MakeDispatchService(*master, credentials);
  ASSIGN_OR_RETURN(const RpcServer server,
                   StartServer(line.listen, credentials, {control.get(), dispatch.get()}));
  master->Start();
  if (site) site->Start();
  fmt::print("listening on {}\n", server.address.ToString());
  std::fflush(stdout);

  stop.Wait();
  LogInfo("stopping; jobs carry on at the next start");
  if (options.is_private()) master->Dissolve();
  // Shutting the server down would end the workers' streams, which reads as their deaths.
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) {
  using namespace millrace;
  Flags flags("mr-master", "Accepts jobs, hands their tasks to workers, and commits their output.");
  CommandLine line;
  const Flag http = AddFlags(flags, line);
  if (const std::optional<int> exit_status = flags.Parse(argc, argv)) return *exit_status;
  line.site.may_move = !http.given();
  const absl::Status failure = ServeUntilStopped(line);
  fmt::print(stderr, "mr-master: {}\n", Printable(Message(failure)));
  std::_Exit(absl::IsInvalidArgument(failure) ? kUsageExitStatus : EXIT_FAILURE);
}
