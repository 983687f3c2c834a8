#include "common/system/machine.h"

#include <absl/strings/str_split.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "common/text/text.h"

namespace millrace {
namespace {

using Limit = std::optional<uint64_t>;  // Nothing for "max", -1 or a missing file.

Limit ReadLimit(const Path& file, size_t word = 0) {
  const std::vector<std::string> words = absl::StrSplit(ReadFile(file).value_or(""), ' ');
  return word < words.size() ? ParseDecimal<uint64_t>(Trimmed(words[word])) : std::nullopt;
}

void LimitMemory(Machine& machine, Limit bytes) {
  if (bytes) machine.memory_bytes = std::min(machine.memory_bytes, *bytes);
}

void LimitCores(Machine& machine, Limit quota, Limit period) {
  if (!quota || !period || *period == 0) return;
  const uint64_t cores = (*quota + *period - 1) / *period;
  machine.cores = static_cast<uint32_t>(std::clamp<uint64_t>(cores, 1, machine.cores));
}

void ApplyLimits(Machine& machine, const std::string& controller, const Path& group) {
  if (controller.empty()) {  // Version 2.
    LimitMemory(machine, ReadLimit(group / "memory.max"));
    // Past this one nothing is killed, but the group is throttled until it is back under it.
    LimitMemory(machine, ReadLimit(group / "memory.high"));
    LimitCores(machine, ReadLimit(group / "cpu.max"), ReadLimit(group / "cpu.max", 1));
  } else if (controller == "memory") {
    LimitMemory(machine, ReadLimit(group / "memory.limit_in_bytes"));
  } else if (controller == "cpu") {
    LimitCores(machine, ReadLimit(group / "cpu.cfs_quota_us"),
               ReadLimit(group / "cpu.cfs_period_us"));
  }
}

uint32_t AllowedCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace

Machine ThisMachine() {
  const auto memory_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return WithinCgroupLimits({AllowedCores(), memory_bytes}, "/");
}

Machine WithinCgroupLimits(Machine machine, const Path& root) {
  const std::string memberships = ReadFile(root / "proc/self/cgroup").value_or("");
  for (const absl::string_view line : absl::StrSplit(memberships, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    for (const std::string& controller : controllers) {
      // Every ancestor's limit binds too, and a container sees its own group as the mount's top.
      Path group = root / "sys/fs/cgroup" / controller;
      ApplyLimits(machine, controller, group);
      for (const Path& step : Path(fields[2]).relative_path()) {
        ApplyLimits(machine, controller, group /= step);
      }
    }
  }
  return machine;
}

}  // namespace millrace
