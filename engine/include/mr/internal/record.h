// A record as bytes, the same in a batch, a sort buffer and a run (see docs/design.md).
// Like everything under mr/internal, this is not for jobs to use, and may change in any release.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#define MR_INLINE __attribute__((always_inline))

namespace mr::internal {

static_assert(std::endian::native == std::endian::little);

// Every buffer that the engine hands out can be read, or written, this far past its end.
inline constexpr size_t kSlack = 64;

// The first sixteen bytes of a key, padded with zeros, as a big-endian number.
__extension__ using KeyHead = unsigned __int128;

template <class T>
MR_INLINE inline T Load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
MR_INLINE inline void Store(char* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

// Converts to or from big-endian.
template <class T>
MR_INLINE inline T SwapBytes(T value) {
  if constexpr (sizeof value == 8) return __builtin_bswap64(value);
  if constexpr (sizeof value == 4) return __builtin_bswap32(value);
  if constexpr (sizeof value == 2) return __builtin_bswap16(value);
  return value;
}

// Sixteen bytes, of which the first `size` are all ones and the rest zeros.
MR_INLINE inline const char* PaddingMask(size_t size) {
  alignas(32) static constexpr uint64_t kOnesThenZeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
  return reinterpret_cast<const char*>(kOnesThenZeros) + 16 - size;
}

// Copies `size` bytes, with no call and no unpredictable branch if they are few.
// REQUIRES: both sides have kSlack.
MR_INLINE inline void CopyWithSlack(char* to, const char* from, size_t size) {
  if (size <= kSlack) {
    std::memcpy(to, from, kSlack);
  } else {
    std::memcpy(to, from, size);
  }
}

// The header is the key's size and the value's, a byte each; or kLongRecord and then four bytes
// each.
inline constexpr size_t kLongRecord = 0xFF;
inline constexpr size_t kShortHeaderBytes = 2;
inline constexpr size_t kLongHeaderBytes = 9;

MR_INLINE inline bool IsShortRecord(size_t key_bytes, size_t value_bytes) {
  return key_bytes < kLongRecord && value_bytes < kLongRecord;
}

MR_INLINE inline size_t RecordBytes(size_t key_bytes, size_t value_bytes) {
  const bool is_short = IsShortRecord(key_bytes, value_bytes);
  return (is_short ? kShortHeaderBytes : kLongHeaderBytes) + key_bytes + value_bytes;
}

// Returns where the key goes.
MR_INLINE inline char* WriteRecordHeader(char* to, size_t key_bytes, size_t value_bytes) {
  if (IsShortRecord(key_bytes, value_bytes)) [[likely]] {
    Store(to, static_cast<uint16_t>(key_bytes | value_bytes << 8));
    return to + kShortHeaderBytes;
  }
  Store(to, static_cast<uint8_t>(kLongRecord));
  Store(to + 1, static_cast<uint32_t>(key_bytes));
  Store(to + 5, static_cast<uint32_t>(value_bytes));
  return to + kLongHeaderBytes;
}

struct RawRecord {
  std::string_view key;
  std::string_view value;

  const char* end() const { return value.data() + value.size(); }
};

MR_INLINE inline RawRecord ReadRecord(const char* record) {
  size_t key_bytes = Load<uint8_t>(record);
  size_t value_bytes = Load<uint8_t>(record + 1);
  const char* key = record + kShortHeaderBytes;
  if (key_bytes == kLongRecord) [[unlikely]] {
    key_bytes = Load<uint32_t>(record + 1);
    value_bytes = Load<uint32_t>(record + 5);
    key = record + kLongHeaderBytes;
  }
  return {{key, key_bytes}, {key + key_bytes, value_bytes}};
}

}  // namespace mr::internal
