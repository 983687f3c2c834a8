#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <string_view>
#include <thread>

#include "engine/input/byte_source.h"
#include "engine/input/stored_file.h"

namespace millrace {

// Reads an unpacking source on a thread of its own, at most 1 MiB ahead of its own reader. A
// failure reaches that reader where the source met it, after all the blocks before.
class UnpackerThread final : public ByteSource {
 public:
  // `text` reads from `file`. Both must outlive this, and are the thread's until has_ended().
  UnpackerThread(ByteSource& text, const StoredFile& file);

  size_t Read(char* into, size_t size) override;
  void CheckUnchanged() const override { text_.CheckUnchanged(); }

  // What the file's position was after the block that is being read. It does not depend on how far
  // ahead the thread is, so a sample that goes by it is always the same.
  uint64_t stored_position() const { return stored_position_; }
  bool has_ended() const { return has_ended_; }

 private:
  static constexpr size_t kBlockBytes = 256 << 10;

  struct Block {
    const std::unique_ptr<char[]> bytes = std::make_unique_for_overwrite<char[]>(kBlockBytes);
    size_t size = 0;  // Only the last block is not full.
    uint64_t stored_position = 0;
    std::exception_ptr failure;
  };

  void FillBlocks(const std::stop_token& stop);
  void Fill(Block& block);
  void TakeBlock();

  ByteSource& text_;
  const StoredFile& file_;
  std::array<Block, 4> blocks_;

  // The reader's own.
  std::string_view unread_;
  uint64_t taken_ = 0;
  uint64_t stored_position_;
  bool has_ended_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  // Under the mutex. Like `taken_`, these count blocks from the start.
  uint64_t filled_ = 0;
  uint64_t freed_ = 0;

  std::jthread thread_;  // Last, so that it stops before the rest goes.
};

}  // namespace millrace
