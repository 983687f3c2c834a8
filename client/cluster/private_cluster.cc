#include "client/cluster/private_cluster.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>

#include "client/report/console.h"
#include "common/limits.h"
#include "common/text/units.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestStart = 30s;
constexpr auto kLongestStop = 10s;
constexpr uint64_t kMemoryForASlot = 64 * kMiB;
constexpr uint64_t kLeastWorkerMemory = 43 * kMiB;  // What mr-worker asks for one slot.
constexpr const char* kBlobFolder = "blobs";

std::vector<std::string> WorkerCommand(const Address& master, const Path& work_dir,
                                       const WorkerShare& share, const std::string& hold) {
  std::vector<std::string> command = {ProgramFolder() / "mr-worker", "--private"};
  command.insert(command.end(), {"--master", master.ToString(), "--work-dir", work_dir});
  command.insert(command.end(), {"--blob-dir", work_dir / kBlobFolder});
  command.insert(command.end(), {"--slots", std::to_string(share.slots)});
  command.insert(command.end(), {"--memory", std::to_string(share.memory_bytes)});
  if (!hold.empty()) command.insert(command.end(), {"--hold", hold});
  return command;
}

std::optional<HeldAttempt> FindHeldAttempt(const std::string& printed) {
  constexpr std::string_view kMark = "holding ";
  const size_t mark = printed.find(kMark);
  if (mark == std::string::npos) return std::nullopt;
  const std::vector<std::string> paths = absl::StrSplit(printed.substr(mark + kMark.size()), '\0');
  if (paths.size() <= 3) return std::nullopt;
  return HeldAttempt{.folder = paths[2], .executable = paths[0], .task_file = paths[1]};
}

}  // namespace

std::vector<WorkerShare> ShareOut(const Machine& machine, uint32_t workers, uint64_t memory_bytes) {
  if (memory_bytes == 0) {
    memory_bytes = std::max(kMemoryForASlot, machine.DefaultBudgetBytes() / workers);
  }
  std::vector<WorkerShare> shares;
  for (uint32_t i = 0; i < workers; ++i) {
    const uint32_t cores = machine.cores / workers + (i < machine.cores % workers ? 1 : 0);
    const auto slots = std::min<uint64_t>(cores, memory_bytes / kMemoryForASlot);
    shares.push_back({std::max(1U, static_cast<uint32_t>(slots)), memory_bytes});
  }
  return shares;
}

absl::StatusOr<std::unique_ptr<PrivateCluster>> PrivateCluster::Start(
    const std::vector<WorkerShare>& workers, const std::string& hold, std::stop_source alarm) {
  if (workers.front().memory_bytes < kLeastWorkerMemory) {
    return absl::InvalidArgumentError("--memory is too little for a worker; give at least " +
                                      FormatSize(kLeastWorkerMemory));
  }
  ASSIGN_OR_RETURN(ScratchFolder scratch, ScratchFolder::Make());
  std::unique_ptr<PrivateCluster> cluster(new PrivateCluster(std::move(scratch), std::move(alarm)));
  RETURN_IF_ERROR(cluster->StartMaster(workers.size()));
  for (const WorkerShare& share : workers) {
    RETURN_IF_ERROR(
        cluster->StartServer(WorkerCommand(cluster->address_, cluster->folder(), share, hold)));
  }
  cluster->supervisor_ = std::thread(&PrivateCluster::Supervise, cluster.get());
  return cluster;
}

PrivateCluster::PrivateCluster(ScratchFolder scratch, std::stop_source alarm)
    : scratch_(std::move(scratch)),
      credentials_{NewToken(), "", "", ""},
      alarm_(std::move(alarm)) {}

PrivateCluster::~PrivateCluster() {
  closing_.write_end.Reset();
  if (supervisor_.joinable()) supervisor_.join();
  lifeline_.write_end.Reset();
  const Deadline deadline = After(kLongestStop);
  for (Server& server : servers_) {
    const int output = server.output.get();
    while (AwaitReadable({output}, deadline) && ReadSome(output, server.printed)) continue;
    server.process.KillAndWait();
  }
}

void PrivateCluster::Stock(const std::string& sha256, const Path& source,
                           std::chrono::system_clock::time_point hashed_at) const {
  constexpr auto kCoarsestFileTime = 2s;
  const auto is_settled = [&] {
    struct stat about = {};
    return stat(source.c_str(), &about) == 0 &&
           std::cmp_less_equal(about.st_size, kMaxUploadBytes) &&
           about.st_ctime < std::chrono::system_clock::to_time_t(hashed_at - kCoarsestFileTime);
  };
  const Path copy = folder() / kBlobFolder / sha256;
  std::error_code error;
  if (!is_settled()) return;
  const bool is_copied = copy_file(source, copy, error) && chmod(copy.c_str(), 0600) == 0;
  if (!is_copied || !is_settled()) unlink(copy.c_str());
}

absl::Status PrivateCluster::health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

std::optional<HeldAttempt> PrivateCluster::held() const {
  const std::lock_guard lock(mutex_);
  return held_;
}

absl::Status PrivateCluster::StartServer(std::vector<std::string> command) {
  Pipe output;
  const Launch launch = {.command = command,
                         .descriptors = {{STDIN_FILENO, lifeline_.read_end.get()},
                                         {STDOUT_FILENO, output.write_end.get()}},
                         .token = credentials_.token};
  ASSIGN_OR_RETURN(Child process, Child::Start(launch));
  servers_.push_back({std::move(command), std::move(process), std::move(output.read_end), ""});
  return absl::OkStatus();
}

absl::Status PrivateCluster::StartMaster(size_t workers) {
  RETURN_IF_ERROR(
      StartServer({ProgramFolder() / "mr-master", "--listen", "127.0.0.1:0", "--state-dir",
                   folder() / "master", "--scratch-dir", folder() / "master", "--blob-dir",
                   folder() / kBlobFolder, "--private", std::to_string(workers)}));
  Server& master = servers_.front();
  const Deadline deadline = After(kLongestStart);
  while (!master.printed.ends_with('\n')) {
    if (!AwaitReadable({master.output.get()}, deadline)) {
      return absl::InternalError("the private cluster's mr-master did not start listening");
    }
    if (!ReadSome(master.output.get(), master.printed)) return OnEnd(servers_.begin());
  }
  ASSIGN_OR_RETURN(address_, ParseAddress(master.printed.substr(master.printed.rfind(' ') + 1)));
  return absl::OkStatus();
}

void PrivateCluster::Supervise() {
  absl::Status health;
  while (health.ok()) {
    std::vector<int> sources = {closing_.read_end.get()};
    for (const Server& server : servers_) sources.push_back(server.output.get());
    const size_t ready = AwaitReadable(sources, Deadline::max()).value();
    if (ready == 0) return;
    const auto server = std::next(servers_.begin(), static_cast<ptrdiff_t>(ready - 1));
    if (ReadSome(server->output.get(), server->printed)) {
      OnOutput(*server);
    } else {
      health = OnEnd(server);
    }
  }
  const std::lock_guard lock(mutex_);
  health_ = health;
  alarm_.request_stop();
}

void PrivateCluster::OnOutput(const Server& server) {
  std::optional<HeldAttempt> held = FindHeldAttempt(server.printed);
  if (!held) return;
  const std::lock_guard lock(mutex_);
  held_ = std::move(held);
  alarm_.request_stop();
}

absl::Status PrivateCluster::OnEnd(std::list<Server>::iterator server) {
  const bool is_worker = server != servers_.begin();
  const int wait_status = server->process.Wait();
  const std::vector<std::string> command = std::move(server->command);
  servers_.erase(server);

  const std::string news =
      fmt::format("the private cluster's {} {}", is_worker ? "mr-worker" : "mr-master",
                  DescribeEnd(wait_status));
  if (!is_worker || !WIFSIGNALED(wait_status) || replacements_left_-- == 0) {
    return absl::InternalError(news);
  }
  PrintNote(fmt::format("warning: {}; starting another", news));
  return StartServer(command);
}

}  // namespace millrace
