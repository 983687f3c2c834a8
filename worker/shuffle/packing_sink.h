// The serving end of one fetch: passes chunks on to the link, compressed while that saves time.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "worker/shuffle/chunk_codec.h"
#include "worker/shuffle/packing_credit.h"
#include "worker/shuffle/run_sender.h"
#include "worker/shuffle/thread_clock.h"

namespace millrace {

class PackingSink {
 public:
  using Now = std::function<ThreadTime()>;

  // `link` must block while the link is full. `packers` must outlive this.
  PackingSink(const proto::FetchRequest& request, ChunkPackers& packers, ChunkSink link, Now now);

  // As a ChunkSink. The chunk has its own data again afterwards.
  bool Send(proto::FetchChunk& chunk);

 private:
  bool ShouldTry(size_t plain_bytes);
  bool Pack(const std::string& plain);

  const bool may_pack_;
  ChunkPackers& packers_;
  const ChunkSink link_;
  const Now now_;
  PackingCredit credit_;
  ThreadTime last_sent_;
  std::chrono::nanoseconds last_awake_{};  // While the last chunk was being sent.
  std::string packed_;
  // After a chunk that did not shrink, ever more are passed over.
  uint32_t chunks_to_skip_ = 0;
  uint32_t last_skip_ = 0;
};

}  // namespace millrace
