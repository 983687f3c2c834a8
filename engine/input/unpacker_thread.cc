#include "engine/input/unpacker_thread.h"

#include <system_error>

#include "engine/failure.h"

namespace millrace {

UnpackerThread::UnpackerThread(ByteSource& text, const StoredFile& file)
    : text_(text), file_(file), stored_position_(file.position()) {
  try {
    thread_ = std::jthread([this](const std::stop_token& stop) { FillBlocks(stop); });
  } catch (const std::system_error& error) {
    FailMachine("cannot start a thread to unpack " + file.pinned().path() + ": " + error.what());
  }
}

size_t UnpackerThread::Read(char* into, size_t size) {
  size_t done = 0;
  while (done < size && !(unread_.empty() && has_ended_)) {
    if (unread_.empty()) TakeBlock();
    const size_t copied = unread_.copy(into + done, size - done);
    unread_.remove_prefix(copied);
    done += copied;
  }
  return done;
}

void UnpackerThread::FillBlocks(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto has_room = [this] { return filled_ - freed_ < blocks_.size(); };
  while (changed_.wait(lock, stop, has_room) && !stop.stop_requested()) {
    Block& block = blocks_[filled_ % blocks_.size()];
    lock.unlock();
    Fill(block);
    lock.lock();
    ++filled_;
    changed_.notify_one();
    if (block.size < kBlockBytes) return;
  }
}

void UnpackerThread::Fill(Block& block) {
  block.size = 0;
  try {
    block.size = text_.Read(block.bytes.get(), kBlockBytes);
  } catch (...) {
    block.failure = std::current_exception();
  }
  block.stored_position = file_.position();
}

void UnpackerThread::TakeBlock() {
  {
    std::unique_lock lock(mutex_);
    freed_ = taken_;
    changed_.notify_one();
    changed_.wait(lock, [this] { return filled_ > taken_; });
  }
  const Block& block = blocks_[taken_ % blocks_.size()];
  try {
    if (block.failure) std::rethrow_exception(block.failure);
  } catch (const TaskFailure& failure) {
    Fail(failure);  // This thread too must remember it, in case job code catches it.
  }
  ++taken_;
  unread_ = {block.bytes.get(), block.size};
  stored_position_ = block.stored_position;
  has_ended_ = block.size < kBlockBytes;
}

}  // namespace millrace
