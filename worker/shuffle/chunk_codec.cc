#include "worker/shuffle/chunk_codec.h"

#include <zstd.h>

namespace millrace {

void FreeZstd::operator()(ZSTD_CCtx* context) const { ZSTD_freeCCtx(context); }
void FreeZstd::operator()(ZSTD_DCtx* context) const { ZSTD_freeDCtx(context); }

bool ChunkPackers::Pack(std::string_view plain, size_t most_bytes, std::string& packed) {
  constexpr int kLevel = 1;
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return !idle_.empty(); });
  auto context = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();

  if (context == nullptr) context.reset(ZSTD_createCCtx());
  bool fits = false;
  if (context != nullptr) {
    packed.resize(most_bytes);
    const size_t size = ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), plain.data(),
                                          plain.size(), kLevel);
    fits = ZSTD_isError(size) == 0;
    if (fits) packed.resize(size);
  }

  lock.lock();
  idle_.push_back(std::move(context));
  freed_.notify_one();
  return fits;
}

// Unpacking in one call uses the output as its window, so a frame cannot ask for more memory.
std::optional<std::string_view> ChunkUnpacker::Unpack(std::string_view packed, size_t plain_bytes) {
  if (context_ == nullptr) context_.reset(ZSTD_createDCtx());
  if (context_ == nullptr || plain_bytes > kLargestChunkBytes) return std::nullopt;
  plain_.resize(plain_bytes);
  const size_t size = ZSTD_decompressDCtx(context_.get(), plain_.data(), plain_.size(),
                                          packed.data(), packed.size());
  if (size != plain_bytes) return std::nullopt;
  return plain_;
}

}  // namespace millrace
