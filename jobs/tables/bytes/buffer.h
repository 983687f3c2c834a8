#pragma once

#include <mr/output.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace millrace::tables {

// Sixteen bytes, of which the first `size` are all ones and the rest zeros. REQUIRES: size <= 16.
inline const char* LeadingOnes(size_t size) {
  alignas(32) static constexpr uint64_t kOnesThenZeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
  return reinterpret_cast<const char*>(kOnesThenZeros) + 16 - size;
}

inline uint64_t LoadWord(const char* from) {
  uint64_t word;
  std::memcpy(&word, from, sizeof word);
  return word;
}

// Whether every byte is below ten, as those of digits are once '0' is taken off.
inline bool AreDigits(uint64_t word) {
  return ((word | (word + 0x7676767676767676)) & 0x8080808080808080) == 0;
}

// Padded bytes are followed by 64 more that can be read, as those of a cell, a record and a Buffer
// are. Short ones are handled with no call, and with no branch on their size.
inline constexpr size_t kPadding = 64;

inline bool ArePaddedEqual(std::string_view a, std::string_view b) {
  if (a.size() > 16) return a == b;
  const char* const mask = LeadingOnes(a.size());
  const uint64_t low = (LoadWord(a.data()) ^ LoadWord(b.data())) & LoadWord(mask);
  const uint64_t high = (LoadWord(a.data() + 8) ^ LoadWord(b.data() + 8)) & LoadWord(mask + 8);
  return (low | high | (a.size() ^ b.size())) == 0;
}

// Each Write returns the end of what it wrote, and may scribble on kPadding more bytes.

inline char* WritePadded(char* to, std::string_view bytes) {
  if (bytes.size() > kPadding) return std::copy_n(bytes.data(), bytes.size(), to);
  std::memcpy(to, bytes.data(), kPadding);
  return to + bytes.size();
}

// For bytes that are mostly few. It reads no further than ArePaddedEqual does, and so does not wait
// for memory that follows them.
inline char* WriteShortPadded(char* to, std::string_view bytes) {
  if (bytes.size() > 16) return WritePadded(to, bytes);
  std::memcpy(to, bytes.data(), 16);
  return to + bytes.size();
}

// Seven bits to a byte, the lowest first.
template <class Unsigned>
char* WriteVarint(char* to, Unsigned number) {
  for (; number > 0x7F; number >>= 7) *to++ = static_cast<char>(number | 0x80);
  *to++ = static_cast<char>(number);
  return to;
}

inline char* WriteSized(char* to, std::string_view bytes) {
  return std::copy_n(bytes.data(), bytes.size(), WriteVarint(to, bytes.size()));
}

// Bytes that are built for each row. Unlike a string, it can be written into before it is resized.
class Buffer {
 public:
  Buffer() : memory_(kPadding) {}

  void Clear() { size_ = 0; }
  void Truncate(size_t size) { size_ = size; }

  // Room for `size` more bytes and kPadding, until the next call. Commit keeps those that were
  // used.
  char* Reserve(size_t size) {
    if (size_ + size + kPadding > memory_.size()) [[unlikely]] {
      Grow(size);
    }
    return memory_.data() + size_;
  }
  void Commit(const char* end) { size_ = static_cast<size_t>(end - memory_.data()); }

  void Append(char byte) {
    *Reserve(1) = byte;
    ++size_;
  }
  void Append(std::string_view bytes) {
    Commit(std::copy_n(bytes.data(), bytes.size(), Reserve(bytes.size())));
  }
  void AppendPadded(std::string_view bytes) { Commit(WritePadded(Reserve(bytes.size()), bytes)); }
  void AssignShortPadded(std::string_view bytes) {
    Clear();
    Commit(WriteShortPadded(Reserve(bytes.size()), bytes));
  }
  void AppendSized(std::string_view bytes) { Commit(WriteSized(Reserve(bytes.size()), bytes)); }
  void AppendNumber(auto number) { Commit(mr::PrintNumber(Reserve(0), number)); }

  char* data() { return memory_.data(); }
  size_t size() const { return size_; }
  std::string_view view() const { return {memory_.data(), size_}; }

 private:
  [[gnu::noinline]] void Grow(size_t size) {
    memory_.resize(std::max(size_ + size + kPadding, memory_.size() + memory_.size() / 2));
  }

  std::vector<char> memory_;
  size_t size_ = 0;
};

// Each takes off `bytes` what the Write of its name wrote.

template <class T>
T TakeVarint(std::string_view& bytes) {
  T number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes[0]);
    bytes.remove_prefix(1);
    number |= static_cast<T>(byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
}

inline std::string_view TakeSized(std::string_view& bytes) {
  const auto size = TakeVarint<size_t>(bytes);
  const std::string_view taken(bytes.data(), size);
  bytes.remove_prefix(size);
  return taken;
}

}  // namespace millrace::tables
