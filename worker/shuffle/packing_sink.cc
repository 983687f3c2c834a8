#include "worker/shuffle/packing_sink.h"

namespace millrace {
namespace {

uint32_t ToMicros(std::chrono::nanoseconds time) {
  return std::min<int64_t>(time / std::chrono::microseconds(1), UINT32_MAX);
}

}  // namespace

PackingSink::PackingSink(const proto::FetchRequest& request, ChunkPackers& packers, ChunkSink link,
                         Now now)
    : may_pack_(request.has_packing()),
      packers_(packers),
      link_(std::move(link)),
      now_(std::move(now)),
      credit_(PackingCredit::In(request)),
      last_sent_(now_()) {}

bool PackingSink::Send(proto::FetchChunk& chunk) {
  if (!may_pack_) return link_(chunk);
  std::string& data = *chunk.mutable_data();
  const size_t plain_bytes = data.size();
  const ThreadTime read_at = now_();
  const bool is_tried = ShouldTry(plain_bytes);
  const bool is_packed = is_tried && Pack(data);
  const ThreadTime packed_at = is_tried ? now_() : read_at;
  const ThreadTime packing = packed_at - read_at;

  if (is_packed) data.swap(packed_);
  chunk.set_unpacked_bytes(is_packed ? plain_bytes : 0);
  chunk.set_busy_micros(ToMicros((packed_at - last_sent_).passed + last_awake_));
  chunk.set_pack_micros(ToMicros(packing.running));
  const bool is_heard = link_(chunk);
  last_sent_ = now_();
  const ThreadTime sending = last_sent_ - packed_at;
  last_awake_ = sending.awake();
  credit_.Pay(chunk);
  credit_.Earn(sending.passed - sending.awake() - PackingCredit::TimeOnFastLink(chunk));

  if (is_packed) data.swap(packed_);
  chunk.clear_unpacked_bytes();
  chunk.clear_busy_micros();
  chunk.clear_pack_micros();
  return is_heard;
}

bool PackingSink::ShouldTry(size_t plain_bytes) {
  if (plain_bytes == 0 || !credit_.allows_packing()) return false;
  if (chunks_to_skip_ == 0) return true;
  --chunks_to_skip_;
  return false;
}

bool PackingSink::Pack(const std::string& plain) {
  constexpr uint32_t kLongestSkip = 31;
  const double most_bytes = (1 - PackingCredit::kLeastSaving) * static_cast<double>(plain.size());
  const bool shrank = packers_.Pack(plain, static_cast<size_t>(most_bytes), packed_);
  chunks_to_skip_ = last_skip_ = shrank ? 0 : std::min(2 * last_skip_ + 1, kLongestSkip);
  return shrank;
}

}  // namespace millrace
