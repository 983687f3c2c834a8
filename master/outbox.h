// The messages that wait to be written to one worker's stream, so that a slow worker delays no
// other.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "proto/orders.pb.h"

namespace millrace {

// Any thread may call. It grows only until the scheduler gives the worker up, which closes it.
class Outbox {
 public:
  using SharedMessage = std::shared_ptr<const proto::MasterMessage>;

  // The first Close calls `on_close`, and no Close returns before that has.
  Outbox(std::chrono::milliseconds heartbeat, std::function<void()> on_close)
      : heartbeat_(heartbeat), on_close_(std::move(on_close)) {}

  void Push(SharedMessage message) {
    {
      const std::lock_guard lock(mutex_);
      messages_.push_back(std::move(message));
    }
    changed_.notify_one();
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(closed_, true)) on_close_();
    changed_.notify_one();
  }

  // Waits for messages and takes them all; none means that it is closed. After the first message,
  // which is the Welcome, a silence yields a heartbeat.
  std::deque<SharedMessage> Take() {
    std::unique_lock lock(mutex_);
    const auto has_news = [&] { return closed_ || !messages_.empty(); };
    if (!std::exchange(started_, true)) changed_.wait(lock, has_news);
    if (!changed_.wait_for(lock, heartbeat_, has_news)) {
      const auto heartbeat = std::make_shared<proto::MasterMessage>();
      heartbeat->mutable_heartbeat();
      return {heartbeat};
    }
    if (closed_) messages_.clear();
    return std::exchange(messages_, {});
  }

 private:
  const std::chrono::milliseconds heartbeat_;
  const std::function<void()> on_close_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<SharedMessage> messages_;
  bool started_ = false;
  bool closed_ = false;
};

}  // namespace millrace
