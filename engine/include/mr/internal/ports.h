// Where a job's inlined loops meet the compiled engine. Each port is a window on a batch: a record
// moves a pointer, and only a new batch costs a virtual call.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "mr/internal/dense_port.h"
#include "mr/internal/fold_port.h"
#include "mr/internal/record.h"

namespace mr::internal {

// Set by every step of job code, and cleared by the thread that reports progress.
inline std::atomic<bool> pulse;
MR_INLINE inline void Pulse() { pulse.store(true, std::memory_order_relaxed); }

// The lines of a split.
class LinePort {
 public:
  MR_INLINE bool Advance() {
    if (next_end_ == last_end_ && !Refill()) return false;
    line_ = TakeLine(next_line_, *next_end_++);
    Pulse();
    return true;
  }

  // Calls `visit` with up to `most` of the lines that follow the current one and are in memory.
  template <class Visit>
  MR_INLINE void Preview(size_t most, Visit visit) const {
    const char* next = next_line_;
    const size_t count = std::min(most, static_cast<size_t>(last_end_ - next_end_));
    for (size_t i = 0; i < count; ++i) visit(TakeLine(next, next_end_[i]));
  }

  std::string_view line() const { return line_; }
  std::string_view ahead() const { return {line_.data(), chunk_.data() + last_end_[-1]}; }
  std::string_view chunk() const { return chunk_; }  // Holds the line, and has kSlack.
  std::string_view file() const { return file_; }
  std::string_view input() const { return input_name_; }
  int file_number() const { return file_number_; }
  int64_t offset() const { return chunk_offset_ + (line_.data() - chunk_.data()); }
  virtual std::string_view Head() = 0;
  // Of the current line, from 1. The first call in a piece reads the file up to that piece.
  virtual uint64_t LineNumber() = 0;
  virtual void Reject(std::string_view why) = 0;

 protected:
  ~LinePort() = default;
  virtual bool Refill() = 0;  // True only with at least one line.

  MR_INLINE std::string_view TakeLine(const char*& next, uint32_t end_offset) const {
    const char* const begin = next;
    const char* end = chunk_.data() + end_offset;
    next = end + terminator_bytes_;
    if (end[-1] == '\r' && end != begin && strip_cr_) --end;
    return {begin, static_cast<size_t>(end - begin)};
  }

  std::string_view line_;
  std::string_view chunk_;  // The byte before it can be read too.
  const char* next_line_ = nullptr;
  const uint32_t* next_end_ = nullptr;  // Where in the chunk each line's terminator starts.
  const uint32_t* last_end_ = nullptr;
  size_t terminator_bytes_ = 1;
  bool strip_cr_ = true;
  std::string_view file_;
  std::string_view input_name_;
  int file_number_ = -1;
  int64_t chunk_offset_ = 0;
};

// Takes bytes.
class BytePort {
 public:
  // Room for `size` bytes and kSlack, until the next call on any port.
  MR_INLINE char* Reserve(size_t size) {
    if (static_cast<size_t>(limit_ - cursor_) < size) [[unlikely]] {
      MakeRoom(size);
    }
    return cursor_;
  }
  MR_INLINE void Commit(char* end) {
    cursor_ = end;
    Pulse();
  }
  void CountRecords(int64_t count = 1) { records_ += count; }
  int64_t records() const { return records_; }

 protected:
  ~BytePort() = default;
  virtual void MakeRoom(size_t size) = 0;

  char* cursor_ = nullptr;
  char* limit_ = nullptr;
  int64_t records_ = 0;
};

// Takes the records that job code emits.
class EmitPort : public BytePort {
 public:
  // If it is not null, it takes the records whose keys fit in a KeyTag.
  FoldPort* fold_port() const { return fold_port_; }
  // If it is not null, it is offered each record before that one.
  DensePort* dense_port() const { return dense_port_; }
  // A round with those tables cannot look at such records again, so they are added to the map's
  // digest here, whichever way they then go. `tag()` gives the KeyTag, and `write(to)` encodes the
  // value. REQUIRES: it is called for every record with a short key and a value of a fixed size.
  template <size_t kValueBytes, class Tag, class Write>
  MR_INLINE void AddToDigest(Tag tag, Write write) {
    if (!digests_short_keys_) return;
    char value[kValueBytes + kSlack] = {};
    write(value);
    uint64_t hash = tag().Hash();
    for (size_t at = 0; at < kValueBytes; at += 16) {
      hash = Mix(Load<uint64_t>(value + at) ^ hash,
                 Load<uint64_t>(value + at + 8) ^ std::rotl(hash, 29));
    }
    digest_ += hash;
  }

  // KeepFirst's cutoffs: a cache, by group, of the head of the last key kept in a group that is
  // full. There are none while this is 0; else a group is this many leading bytes, under sixteen.
  size_t cutoff_group_bytes() const { return cutoff_group_bytes_; }
  // `group` is those bytes as a big-endian number. The cutoff may be another group's.
  MR_INLINE KeyHead* CutoffFor(KeyHead group) const {
    const uint64_t mixed = static_cast<uint64_t>(group) + 31 * static_cast<uint64_t>(group >> 64);
    return &cutoffs_[mixed * 0x9E3779B97F4A7C15 >> (64 - kCutoffBits)];
  }
  // Whether a key with this head is sure to be dropped. Zeros may stand for the head's last bytes.
  MR_INLINE bool IsPast(KeyHead cutoff, KeyHead head) const {
    return head > cutoff && head <= (cutoff | after_group_bits_);
  }

 protected:
  static constexpr int kCutoffBits = 14;
  ~EmitPort() = default;

  FoldPort* fold_port_ = nullptr;
  DensePort* dense_port_ = nullptr;
  bool digests_short_keys_ = false;
  uint64_t digest_ = 0;
  size_t cutoff_group_bytes_ = 0;
  KeyHead* cutoffs_ = nullptr;
  KeyHead after_group_bits_ = 0;
};

// Gives records in order. Each has kSlack, and lasts until the next is asked for.
class RecordPort {
 public:
  MR_INLINE bool HasRecord() { return position_ != count_ || Refill(); }
  MR_INLINE RawRecord record() const { return ReadRecord(records_[position_]); }
  MR_INLINE void Pop() {
    ++position_;
    Pulse();
  }

  // Pops the current record and the others that are in memory, or `most` if that is fewer.
  std::span<const char* const> PopMany(size_t most) {
    const std::span popped(records_ + position_, std::min(most, count_ - position_));
    position_ += popped.size();
    Pulse();
    return popped;
  }

  // Spares the engine from finding groups. REQUIRES: nothing below is called from now on.
  void IgnoreGroups() { wants_groups_ = false; }
  bool StartsGroup() const { return starts_group_[position_] != 0; }
  // Makes the current record's key the group's, however many records follow.
  void EnterGroup() { group_key_ = record().key; }
  // Gives the group's key, which lasts until the next EnterGroup.
  virtual std::string_view KeepGroupKey() = 0;

 protected:
  ~RecordPort() = default;
  virtual bool Refill() = 0;

  const char* const* records_ = nullptr;
  const uint8_t* starts_group_ = nullptr;
  size_t position_ = 0;
  size_t count_ = 0;
  std::string_view group_key_;
  bool wants_groups_ = true;
};

// A task's output folder.
class FilesPort {
 public:
  virtual BytePort& OwnPart() = 0;
  virtual BytePort& NamedPart(std::string_view name) = 0;

 protected:
  ~FilesPort() = default;
};

}  // namespace mr::internal
