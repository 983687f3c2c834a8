// A job that counts equal lines, and misbehaves to order. Each input file is one map.
//
// An attempt's name is like `map-3.0@a`: its task, its number, and its worker's $TROUBLE_WORKER.
// Each fault is a parameter, whose value is a shell pattern for the names that suffer it.
#include <fnmatch.h>
#include <mr/job.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <list>
#include <map>
#include <stdexcept>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Params = std::map<std::string, std::string, std::less<>>;

struct Key {
  uint32_t salt;
  std::string_view line;
};

std::string FromEnvironment(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

class Attempt {
 public:
  Attempt(Params params, const std::string& stage, mr::Task& task)
      : params_(std::move(params)),
        task_(task),
        name_(stage + "-" + std::to_string(task.index()) + "." +
              std::to_string(task.info().attempt) + "@" + FromEnvironment("TROUBLE_WORKER", "")) {}

  bool Suffers(const std::string& fault) { return Matches(params_[fault]); }

  void Misbehave() {
    if (Suffers("spawn")) Spawn();
    if (!notes().empty()) std::ofstream(notes() / name_).flush();
    if (Suffers("say")) std::cerr << name_ << " is at work\n";
    if (Suffers("kill")) KillWorker();
    if (Suffers("hold")) AwaitRelease();
    if (Suffers("sleep")) Sleep();
    if (Suffers("shout")) std::cout << "first\n" << std::string(8'000'000, '.') << "\nlast\n";
    if (Suffers("count")) Count();
    if (Suffers("crash")) std::raise(SIGABRT);
    if (Suffers("exit")) std::_Exit(0);
    if (Suffers("throw")) throw std::runtime_error("thrown to order");
    if (Suffers("hang")) pause();
    if (Suffers("leak")) Leak();
  }

 private:
  // The folder in which each attempt makes a file of its name.
  std::filesystem::path notes() { return params_["notes"]; }

  bool Matches(const std::string& pattern) const {
    return fnmatch(pattern.c_str(), name_.c_str(), FNM_EXTMATCH) == 0;
  }

  // A child, a child in a session of its own, and an orphan in another.
  static void Spawn() {
    if (std::system("sleep 600 & setsid sleep 600 & (setsid sleep 600 &)") != 0) std::abort();
  }

  // The worker is the parent of this task's supervisor.
  static void KillWorker() {
    std::ifstream stat("/proc/" + std::to_string(getppid()) + "/stat");
    std::string skipped;
    pid_t worker = 0;
    if (stat >> skipped >> skipped >> skipped >> worker && worker > 1) kill(worker, SIGKILL);
    pause();
  }

  // Until a pattern in the file `released`, beside the notes, matches.
  void AwaitRelease() {
    for (;; std::this_thread::sleep_for(10ms)) {
      std::ifstream released(notes().parent_path() / "released");
      for (std::string pattern; std::getline(released, pattern);) {
        if (Matches(pattern)) return;
      }
      task_.Progress();
    }
  }

  void Sleep() {
    std::this_thread::sleep_for(1s * std::stod(FromEnvironment("TROUBLE_SECONDS", "1")));
  }

  void Count() {
    for (int i = 0; i < std::stoi(params_["counters"]); ++i) {
      task_.CounterNamed(name_ + "-" + std::to_string(i)).Add();
    }
  }

  // It ends at 1 GiB, so that a worker that fails to stop it harms only the test.
  static void Leak() {
    static std::list<std::string> leaked;
    while (leaked.size() < 1024) {
      leaked.emplace_back(size_t{1} << 20, 'x');
      std::this_thread::sleep_for(5ms);
    }
  }

  Params params_;
  mr::Task& task_;
  const std::string name_;
};

void Trouble(mr::Job<Key>& job) {
  const Params params = job.AllParams();
  job.Input({.one_file_per_split = true});
  job.MapTask([params](mr::Task& task, mr::Lines& lines, auto& out) {
    Attempt attempt(params, "map", task);
    attempt.Misbehave();
    // Each attempt then deals its lines to the partitions in another way.
    const uint32_t salt = attempt.Suffers("differ") ? task.info().attempt : 0;
    for (const std::string_view line : lines) out.Emit({salt, line});
  });
  job.ReduceTask([params](mr::Task& task, auto& groups, mr::Output& out) {
    Attempt(params, "reduce", task).Misbehave();
    const auto file = params.find("file");
    mr::Writer& part = file == params.end() ? out : out.File(file->second);
    for (auto& group : groups) {
      int64_t count = 0;
      while (group.Next()) ++count;
      part.Line(group.key().line, count);
    }
  });
}

}  // namespace

int main(int argc, char** argv) { return mr::Main(argc, argv, Trouble); }
