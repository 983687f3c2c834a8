// mr-worker: its flags, its signals and the settings of its process.
#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "common/flags.h"
#include "common/log.h"
#include "common/system/stop.h"
#include "common/text/task_name.h"
#include "common/text/text.h"
#include "worker/limits.h"
#include "worker/serve.h"

namespace millrace {
namespace {

void AddFlags(Flags& flags, WorkerOptions& options, bool& is_private) {
  flags.AddAddress("--master", options.master, "Where the master listens").Env("MR_MASTER");
  flags.AddAddress("--listen", options.addresses.listen,
                   "Where to serve other workers (default: a free port, on the way to the master)");
  flags.AddAddress("--advertise", options.addresses.advertise,
                   "Where other workers reach this one (default: where it listens)");
  flags.AddText("--work-dir", "DIR", options.work_dir,
                "A local disk for scratch files (default: $TMPDIR, else /var/tmp)");
  flags.AddNumber("--slots", options.slots, 1, kMaxSlots,
                  "Tasks to run at once (default: one for each core)");
  flags.AddSize("--memory", options.memory_bytes,
                "For the worker and its tasks together (default: half of the machine's)");
  options.credentials.AddServerFlags(flags);
  flags.AddSwitch("--private", is_private, "Serve one `mrctl run`").Hidden();
  flags.AddText("--blob-dir", "DIR", options.blob_dir, "The master's, to copy from").Hidden();
  const auto read_held_task = [&](const std::string& name) {
    options.held_task = name;
    return CheckTaskName(name);
  };
  flags.Add("--hold", "TASK", read_held_task, "Prepare this task for `mrctl replay`").Hidden();
}

void TuneProcess() {
  // gRPC allocates for every chunk. Left alone, the heap would give those pages back and fault
  // them in again each time, and would keep an arena for every thread.
  mallopt(M_MMAP_THRESHOLD, 2 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 8 * kMiB);
  mallopt(M_ARENA_MAX, 1);
  // With this on, gRPC ignores its bound on read buffers, and each idle connection keeps megabytes.
  setenv("GRPC_EXPERIMENTS", "-tcp_read_chunks", /*replace=*/0);

  // Every other worker may hold a connection.
  constexpr rlim_t kWantedDescriptors = 65'536;
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::clamp(kWantedDescriptors, files.rlim_cur, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file that passes `ulimit -f` is an error that names it.
}

int WorkerMain(int argc, char** argv) {
  WorkerOptions options;
  bool is_private = false;
  Flags flags("mr-worker", "Runs tasks for a Millrace master.");
  AddFlags(flags, options, is_private);
  if (const std::optional<int> exit_status = flags.Parse(argc, argv)) return *exit_status;
  if (is_private) SetLogLevel(LogLevel::kError);
  TuneProcess();

  StopSignals signals(/*watch_standard_input=*/is_private);
  std::stop_source drain;
  std::stop_source stop;
  absl::Status status;
  std::thread server([&] {
    status = ServeAsWorker(options, drain.get_token(), stop.get_token());
    signals.Request();
  });
  if (signals.Wait() == StopCause::kTerminate && !is_private) {
    LogInfo("draining: leaving once no job needs this worker; signal again to leave now");
    drain.request_stop();
    signals.Wait();
  }
  stop.request_stop();
  drain.request_stop();
  server.join();

  if (status.ok()) return 0;
  std::fprintf(stderr, "mr-worker: %s\n", Printable(Message(status)).c_str());
  return kUsageExitStatus;
}

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) { return millrace::WorkerMain(argc, argv); }
