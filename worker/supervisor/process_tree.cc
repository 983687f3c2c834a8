#include "worker/supervisor/process_tree.h"

#include <dirent.h>
#include <fcntl.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <string>

#include "common/limits.h"
#include "common/system/fd.h"

namespace millrace {
namespace {

std::string ProcPath(pid_t process, const std::string& name) {
  return "/proc/" + std::to_string(process) + "/" + name;
}

std::string ReadProc(pid_t process, const std::string& name) {
  const UniqueFd file(open(ProcPath(process, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  return text;
}

uint64_t NumberAfter(const std::string& text, std::string_view label) {
  const size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::strtoull(&text[at + label.size()], nullptr, 10);
}

uint64_t ProportionalBytes(pid_t process) {
  const uint64_t bytes = NumberAfter(ReadProc(process, "smaps_rollup"), "\nPss:") * kKiB;
  return bytes != 0 ? bytes : ResidentBytes(process);  // A set-user-id program hides its maps.
}

// Between vfork and exec a child borrows its parent's memory, and /proc shows it for both.
bool BorrowsMemory(pid_t child, pid_t parent) {
  return ReadProc(child, "statm") == ReadProc(parent, "statm");
}

template <class Measure>
uint64_t SumOverDescendants(pid_t root, Measure measure) {
  uint64_t sum = 0;
  for (std::vector<pid_t> parents = {root}; !parents.empty();) {
    const pid_t parent = parents.back();
    parents.pop_back();
    for (const pid_t child : ChildrenOf(parent)) {
      sum += measure(child, parent);
      parents.push_back(child);
    }
  }
  return sum;
}

}  // namespace

std::vector<pid_t> ChildrenOf(pid_t parent) {
  std::vector<pid_t> children;
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir(ProcPath(parent, "task").c_str()),
                                                    closedir);
  if (!threads) return children;
  while (const dirent* thread = readdir(threads.get())) {
    if (thread->d_name[0] == '.') continue;
    std::string list = ReadProc(parent, "task/" + std::string(thread->d_name) + "/children");
    char* rest = list.data();
    while (const auto child = static_cast<pid_t>(std::strtol(rest, &rest, 10))) {
      children.push_back(child);
    }
  }
  return children;
}

uint64_t ResidentBytes(pid_t process) {
  return NumberAfter(ReadProc(process, "statm"), " ") * getpagesize();
}

uint64_t DescendantsResidentBytes(pid_t root) {
  return SumOverDescendants(root, [](pid_t child, pid_t) { return ResidentBytes(child); });
}

uint64_t DescendantsProportionalBytes(pid_t root) {
  return SumOverDescendants(root, [](pid_t child, pid_t parent) {
    return BorrowsMemory(child, parent) ? 0 : ProportionalBytes(child);
  });
}

}  // namespace millrace
