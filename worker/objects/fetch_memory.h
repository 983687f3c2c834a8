// The memory into which an attempt's input is fetched from S3, and which its task can read.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "common/status.h"
#include "common/system/fd.h"

namespace millrace {

// What an attempt may spend on S3. It comes out of its task's share.
struct S3Budget {
  explicit S3Budget(uint64_t task_bytes);

  uint64_t total_bytes() const;

  uint64_t fetch_bytes;
  size_t calls;  // At once. Each has buffers of its own.
};

class FetchMemory {
 public:
  static absl::StatusOr<std::unique_ptr<FetchMemory>> Make(size_t size);
  FetchMemory(const FetchMemory&) = delete;
  ~FetchMemory();

  std::span<char> bytes() const { return bytes_; }
  int descriptor() const { return file_.get(); }

 private:
  FetchMemory(UniqueFd file, std::span<char> bytes) : file_(std::move(file)), bytes_(bytes) {}

  const UniqueFd file_;
  const std::span<char> bytes_;
};

// Fresh pages cost more than filling them does, so an attempt leaves its memory to the next. Every
// attempt takes one as it starts, if only to free it, so each that waits here stands for an idle
// slot. Any thread may call.
class SpareMemories {
 public:
  // Null if there is none.
  std::unique_ptr<FetchMemory> Take();
  void Put(std::unique_ptr<FetchMemory> memory);
  void Clear();

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<FetchMemory>> spare_;
};

}  // namespace millrace
