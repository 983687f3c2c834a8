#include "worker/serve.h"

#include <cstdlib>

#include "common/log.h"
#include "common/system/identity.h"
#include "common/system/pause.h"
#include "common/text/units.h"
#include "worker/budget.h"
#include "worker/limits.h"
#include "worker/master_link.h"
#include "worker/shuffle/shuffle_rpc.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

// A master that is started at the same moment has yet to store the token that it makes.
absl::StatusOr<Credentials> AwaitCredentials(const CredentialFlags& flags,
                                             const std::stop_token& give_up) {
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  absl::StatusOr<Credentials> credentials;
  do {
    credentials = flags.Load(IfNoToken::kFail);
  } while (absl::IsNotFound(credentials.status()) && flags.Load(IfNoToken::kLeaveEmpty).ok() &&
           std::chrono::steady_clock::now() < deadline && Pause(20ms, give_up));
  if (credentials.ok() && credentials->tls_ca.empty() != credentials->tls_cert.empty()) {
    return absl::InvalidArgumentError(
        "workers call each other, so for TLS give all of --tls-ca, --tls-cert and --tls-key");
  }
  return credentials;
}

// In a cluster that is only starting, the master's name may not exist yet.
absl::StatusOr<std::string> AwaitOwnHost(const Address& master, const std::stop_token& give_up) {
  absl::StatusOr<std::string> host = LocalHostToward(master);
  if (!host.ok()) LogWarning("{}; trying until it is found", Message(host.status()));
  while (!host.ok() && Pause(500ms, give_up)) host = LocalHostToward(master);
  return host;
}

absl::StatusOr<Path> FindHelper(const char* name) {
  std::error_code error;
  const Path self = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return ErrnoError("read", "/proc/self/exe", error.value());
  const Path path = self.parent_path().parent_path() / "libexec" / name;
  if (access(path.c_str(), X_OK) == 0) return path;
  return WithContext("mr-worker is not fully installed", ErrnoError("run", path.native()));
}

// Not /tmp, which is often in memory.
Path DefaultWorkDir() {
  const char* variable = std::getenv("TMPDIR");
  return variable != nullptr && *variable != '\0' ? variable : "/var/tmp";
}

// Tests and benchmarks set MR_SHUFFLE=network to make one machine's workers act as several's do.
Fetcher::Nearby NearbyRuns() {
  const char* variable = std::getenv("MR_SHUFFLE");
  const bool copies = variable != nullptr && std::string_view(variable) == "network";
  return copies ? Fetcher::Nearby::kCopy : Fetcher::Nearby::kLink;
}

proto::Hello MakeHello(const Address& address, const Budget& budget) {
  proto::Hello hello;
  hello.set_address(address.ToString());
  hello.set_slots(budget.slots);
  hello.set_memory_bytes(budget.memory_bytes);
  hello.set_task_bytes(budget.task_bytes);
  hello.set_host_name(HostName());
  return hello;
}

}  // namespace

absl::Status ServeAsWorker(const WorkerOptions& options, const std::stop_token& drain,
                           const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Budget budget,
                   ShareBudget(ThisMachine(), options.slots, options.memory_bytes));
  ASSIGN_OR_RETURN(const Path supervisor, FindHelper("mr-supervisor"));
  ASSIGN_OR_RETURN(const Path unpacker, FindHelper("mr-unpack"));
  ASSIGN_OR_RETURN(const Credentials credentials, AwaitCredentials(options.credentials, drain));
  ASSIGN_OR_RETURN(WorkerAddresses addresses, ChooseAddresses(options.addresses, [&] {
                     return AwaitOwnHost(options.master, drain);
                   }));
  const auto folder =
      WorkFolder::Make(options.work_dir.empty() ? DefaultWorkDir() : Path(options.work_dir));
  RETURN_IF_ERROR(WithContext("--work-dir", folder.status()));

  RunStore runs(**folder);
  ASSIGN_OR_RETURN(const auto server,
                   ShuffleServer::Start(addresses.listen, credentials, runs, budget.fetch_calls));
  if (addresses.advertise.port == 0) addresses.advertise.port = server->port();
  ShuffleClient client(credentials, budget.channels);
  Fetcher fetcher(**folder, budget.fetch_calls, NearbyRuns(),
                  std::bind_front(&ShuffleClient::Fetch, &client));
  MasterLink link(options.master, credentials);
  BlobCache blobs(**folder, kBlobCacheBytes, std::bind_front(&MasterLink::Download, &link),
                  options.blob_dir);
  SpareMemories fetch_memories;
  const WorkerServices services = {
      **folder,         blobs,          runs,
      fetcher,          fetch_memories, std::bind_front(&MasterLink::BeginUploads, &link),
      supervisor,       unpacker,       budget.task_bytes,
      options.held_task};
  // Probes have connections of their own, so that they never wait behind a fetch.
  ShuffleClient probe_client(credentials, budget.channels);
  Worker worker(services, MakeHello(addresses.advertise, budget),
                std::bind_front(&ShuffleClient::Probe, &probe_client));

  LogInfo("serving runs at {}; slots: {}, with {} each; files in {}",
          addresses.advertise.ToString(), budget.slots, FormatSize(budget.task_bytes),
          (*folder)->path().native());
  const std::stop_callback on_drain(drain, [&] { worker.Drain(); });
  return link.Serve(worker, stop);
}

}  // namespace millrace
