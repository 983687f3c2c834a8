// What job code is handed on the map side: its task, its lines, and where its records go.
// None of it may be used from two threads at once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mr/fields.h"
#include "mr/formats.h"
#include "mr/internal/codec.h"
#include "mr/internal/definition.h"
#include "mr/internal/range.h"

namespace mr {

namespace internal {
class TableReader;
}

// Summed over the job's winning attempts. A handle: copy it into a lambda.
class Counter {
 public:
  explicit Counter(internal::CounterValue* value) : value_(value) {}
  // A total that does not fit in 64 bits fails the job.
  void Add(int64_t n = 1) const { value_->Add(n); }

 private:
  internal::CounterValue* value_;
};

// The running attempt. Its working folder holds the job's side files.
class Task {
 public:
  explicit Task(internal::TaskPort& port) : port_(&port) {}

  int index() const { return info().index; }
  const TaskInfo& info() const { return port_->info(); }
  const std::vector<Piece>& split() const { return port_->split(); }  // Empty in a reducer.

  // For names known only at run time.
  Counter CounterNamed(std::string_view name) const { return Counter(port_->CounterNamed(name)); }
  // Holds off --task-timeout. Reading, emitting and writing do too.
  void Progress(std::string_view status = {}) const {
    internal::Pulse();
    if (!status.empty()) port_->SetStatus(status);
  }
  // Reaches the user, once for each distinct text.
  void Warn(std::string_view text) const { port_->Warn(text); }
  // Ends the job, with no retry, by unwinding. Any other exception fails only this attempt.
  [[noreturn]] void Fail(std::string_view why) const {
    port_->Fail(why);
    __builtin_unreachable();
  }
  // For a call on a file that has just failed and set errno. Ends this attempt with "cannot ACTION
  // PATH: REASON", and tells the master that the fault may be this machine's.
  [[noreturn]] void FailFileAccess(std::string_view action, std::string_view path) const {
    port_->FailFileAccess(action, path);
    __builtin_unreachable();
  }

 private:
  internal::TaskPort* port_;
};

// The lines of a split, without their ends. A view lasts until the next line, and the 64 bytes
// after it can be read, so a parser may load whole words.
class Lines : public internal::OnePass<Lines> {
 public:
  explicit Lines(internal::LinePort& port) : port_(&port) {}

  // For code that cannot be a loop: steps to the next line, if there is one.
  MR_INLINE bool Next() { return port_->Advance(); }
  MR_INLINE std::string_view current() const { return port_->line(); }

  // The current line and those after it that are in memory already, for a parser that is quicker on
  // many at once. They stay where they are until the last of them has been passed.
  std::string_view ahead() const { return port_->ahead(); }

  // These describe the current line, since a split may hold many small files.
  std::string_view file() const { return port_->file(); }
  std::string_view input() const { return port_->input(); }  // Its name, if the job's have names.
  int file_number() const { return port_->file_number(); }   // Changes when the file does; from 0.
  int64_t offset() const { return port_->offset(); }         // In the file, once unpacked.
  // From 1. It is for messages: the first call in a split reads the file up to that split.
  int64_t line_number() const { return static_cast<int64_t>(port_->LineNumber()); }
  // The file's first 64 KiB, once unpacked, so that every split can infer one layout. They are as
  // stored, with any BOM, so offsets agree; if there are 64 KiB, the last line may be cut short.
  std::string_view head() const { return port_->Head(); }
  // Notes the place and why. More such lines than --max-bad-records fail the job.
  void Reject(std::string_view why) const { port_->Reject(why); }

 private:
  friend class internal::TableReader;

  internal::LinePort* port_;
};

// The job's whole input, for JobSettings::Survey. Leave the name out if the job's inputs have none.
class Inputs {
 public:
  explicit Inputs(internal::InputsPort& port) : port_(&port) {}

  // The lines of all its files, in order. They last until the next call. Reject does nothing here,
  // since a map will meet the same line.
  Lines Read(std::string_view name = {}) const { return Lines(port_->Open(name)); }
  // The same for the lines of that many evenly spaced pieces, of 64 KiB each. A compressed file
  // gives only its start. A piece may start within quotes, so treat what it shows as a hint.
  Lines Sample(std::string_view name, int pieces) const {
    return Lines(port_->OpenSample(name, pieces));
  }
  // Each file, whole, with the length that it has as stored.
  std::vector<Piece> files(std::string_view name = {}) const { return port_->FilesOf(name); }
  // Bytes of one of those, as stored: fewer only at its end. Unlike its path, this works for S3.
  std::string ReadStored(const Piece& file, uint64_t offset, size_t size) const {
    return port_->ReadStored(file, offset, size);
  }

 private:
  internal::InputsPort* port_;
};

template <class K, class V>
class Emitter {
 public:
  Emitter(internal::TaskPort& task, internal::LinePort* lines, internal::EmitPort& port)
      : task_(task), lines_(lines), port_(&port) {}

  // Copies both before it returns.
  MR_INLINE void Emit(const K& key, const V& value = {}) {
    using namespace internal;
    EmitPort& port = *port_;
    port.CountRecords();
    if (IsPastCutoff(port, key)) return;
    const size_t key_bytes = EncodedBytes(key);
    if constexpr (FixedBytes<V>() < kVariableSize) {
      const auto write = [&](char* to) MR_INLINE { Encode(to, value); };
      const auto tag = [&]() MR_INLINE { return TagOf(key, key_bytes, padded()); };
      const bool is_short = key_bytes <= KeyTag::kMaxKeyBytes;
      if (is_short) port.AddToDigest<FixedBytes<V>()>(tag, write);
      if constexpr (constexpr size_t kBytes = FixedBytes<K>();
                    kBytes - 1 < DensePort::kMaxKeyBytes) {
        DensePort* const dense = port.dense_port();
        const auto number = static_cast<uint64_t>(HeadOf(key) >> (128 - 8 * kBytes));
        if (dense != nullptr && dense->Queue(number, FixedBytes<V>(), write)) return Pulse();
      }
      FoldPort* const table = port.fold_port();
      if (table != nullptr && is_short) {
        table->Queue(tag(), FixedBytes<V>(), write);
        return Pulse();
      }
    }
    const size_t value_bytes = EncodedBytes(value);
    char* to = port.Reserve(RecordBytes(key_bytes, value_bytes));
    const std::string_view chunk = padded();
    to = WriteRecordHeader(to, key_bytes, value_bytes);
    port.Commit(Encode(Encode(to, key, chunk), value, chunk));
  }

  // For a key and a value of bytes that the job lays out itself, with no copy. `write(to)` puts
  // them end to end at `to`, in at most `most_bytes`, and may scribble on 64 more. It returns their
  // two ends, or null ones to emit nothing. It must not emit.
  template <class F>
    requires internal::Text<K> && internal::Text<V>
  MR_INLINE void EmitInPlace(size_t most_bytes, F write) {
    using namespace internal;
    const bool is_short = most_bytes < kLongRecord;
    if (!is_short) scratch_.resize(std::max(scratch_.size(), most_bytes + kSlack));
    char* const key = is_short ? port_->Reserve(kShortHeaderBytes + most_bytes) + kShortHeaderBytes
                               : scratch_.data();
    const auto [value, end] = write(key);
    if (end == nullptr) return;
    if (!is_short) return EmitCopy({key, value}, {value, end});
    WriteRecordHeader(key - kShortHeaderBytes, static_cast<uint8_t>(value - key),
                      static_cast<uint8_t>(end - value));
    port_->CountRecords();
    port_->Commit(end);
  }

  // Rejects the current line, as Lines::Reject does. In a combiner or a Then, which have none,
  // fails the job.
  void Reject(std::string_view why) {
    if (lines_ == nullptr) task_.Fail(why);
    lines_->Reject(why);
  }

  std::string_view file() const { return lines_ != nullptr ? lines_->file() : ""; }
  std::string_view input() const { return lines_ != nullptr ? lines_->input() : ""; }
  Task& task() { return task_; }

 private:
  [[gnu::noinline]] void EmitCopy(std::string_view key, std::string_view value) {
    Emit(K(key), V(value));
  }

  // Text that lies within this has kSlack.
  std::string_view padded() const {
    return lines_ != nullptr ? lines_->chunk() : std::string_view();
  }

  Task task_;
  internal::LinePort* lines_;
  internal::EmitPort* port_;
  std::string scratch_;
};

}  // namespace mr
