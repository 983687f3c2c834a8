#include "worker/objects/fetch_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "common/limits.h"
#include "s3/client.h"

namespace millrace {

S3Budget::S3Budget(uint64_t task_bytes)
    : fetch_bytes(std::min(task_bytes / 8, 64 * kMiB)),
      calls(std::clamp<uint64_t>(task_bytes / (8 * kMiB), 4, s3::kCallsAtOnce)) {}

uint64_t S3Budget::total_bytes() const {
  constexpr uint64_t kBytesOfACall = 256 * kKiB;  // libcurl's and TLS's buffers, and a stack.
  return fetch_bytes + calls * kBytesOfACall;
}

absl::StatusOr<std::unique_ptr<FetchMemory>> FetchMemory::Make(size_t size) {
  UniqueFd file(memfd_create("millrace-fetches", MFD_CLOEXEC));
  void* const start = file && ftruncate(file.get(), static_cast<off_t>(size)) == 0
                          ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
                          : MAP_FAILED;
  if (start == MAP_FAILED) return ErrnoError("make", "memory for the input from S3");
  return std::unique_ptr<FetchMemory>(
      new FetchMemory(std::move(file), {static_cast<char*>(start), size}));
}

FetchMemory::~FetchMemory() { munmap(bytes_.data(), bytes_.size()); }

std::unique_ptr<FetchMemory> SpareMemories::Take() {
  const std::lock_guard lock(mutex_);
  if (spare_.empty()) return nullptr;
  std::unique_ptr<FetchMemory> memory = std::move(spare_.back());
  spare_.pop_back();
  return memory;
}

void SpareMemories::Put(std::unique_ptr<FetchMemory> memory) {
  const std::lock_guard lock(mutex_);
  spare_.push_back(std::move(memory));
}

void SpareMemories::Clear() {
  const std::lock_guard lock(mutex_);
  spare_.clear();
}

}  // namespace millrace
