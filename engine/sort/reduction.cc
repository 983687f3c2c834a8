#include "engine/sort/reduction.h"

#include <array>
#include <string>
#include <utility>

#include "common/limits.h"
#include "engine/failure.h"
#include "engine/sort/groups.h"

namespace millrace {
namespace {

using mr::internal::kLongHeaderBytes;

class OrderCheck final : public RecordStream {
 public:
  OrderCheck(RecordStream& source, const Round& round) : source_(source), order_(round) {}

  Batch Next() override {
    const Batch batch = source_.Next();
    std::string_view last = last_key_.view();
    for (const char* record : batch) {
      const std::string_view key = ReadRecord(record).key;
      if (std::exchange(has_last_, true) && order_.CompareKeys(last, key) > 0 && last != key) {
        FailJob(
            "the SortWith comparator contradicts itself, so the records cannot be sorted; it must "
            "give one order, whichever way round and however often it is asked");
      }
      last = key;
    }
    if (!batch.empty()) last_key_.Assign(last);
    return batch;
  }

 private:
  RecordStream& source_;
  KeyOrder order_;
  bool has_last_ = false;
  PaddedBytes last_key_;
};

// Folds the values of equal keys. A record whose key stands alone passes through uncopied.
class Fold final : public RecordStream {
 public:
  Fold(RecordStream& source, const Round& round) : source_(source), round_(round) {}

  Batch Next() override {
    folded_.clear();
    places_.clear();
    count_ = 0;
    while (count_ == 0) {
      if (unread_.empty()) unread_ = source_.Next();
      mr::internal::Pulse();
      if (unread_.empty()) {
        Close();
        break;
      }
      unread_ = round_.fold_in_place ? TakeInPlace(unread_) : Take(unread_);
    }
    folded_.append(mr::internal::kSlack, '\0');
    for (const auto& [index, offset] : places_) batch_[index] = folded_.data() + offset;
    return {batch_.data(), count_};
  }

 private:
  static constexpr size_t kMostFoldedBytes = 64 * kKiB;

  // Returns what must wait for the next batch, as TakeInPlace does.
  Batch Take(Batch batch) {
    for (size_t i = 0; i < batch.size(); ++i) {
      const RawRecord record = ReadRecord(batch[i]);
      if (open_ && SameBytes(record.key, key_)) {
        round_.fold(value_, record.value);
        continue;
      }
      if (!Close()) return batch.subspan(i);
      if (i + 1 < batch.size() && !SameBytes(record.key, ReadRecord(batch[i + 1]).key)) {
        batch_[count_++] = batch[i];
      } else {
        Open(record);
      }
    }
    return {};
  }

  // Folds into each key's first record. The processor cannot predict whether a key repeats, so the
  // loop has no branch on that.
  Batch TakeInPlace(Batch batch) {
    std::array<Round::Folding, kBatchRecords> foldings;
    size_t pending = 0;
    size_t i = 0;
    for (; open_ && i < batch.size() && SameBytes(ReadRecord(batch[i]).key, key_); ++i) {
      foldings[pending++] = {value_.data(), ReadRecord(batch[i]).value.data()};
    }
    round_.fold_in_place({foldings.data(), std::exchange(pending, 0)});
    if (i == batch.size() || !Close()) return batch.subspan(i);

    size_t last = count_;
    batch_[last] = batch[i];
    RawRecord before = ReadRecord(batch[i]);
    while (++i < batch.size()) {
      const RawRecord record = ReadRecord(batch[i]);
      const size_t repeats = SameBytes(record.key, before.key);
      const char* const held = batch_[last] + (before.value.data() - batch[i - 1]);
      foldings[pending] = {const_cast<char*>(held), record.value.data()};
      pending += repeats;
      batch_[last + 1] = batch[i];
      last += 1 - repeats;
      before = record;
    }
    round_.fold_in_place({foldings.data(), pending});
    count_ = last;
    Open(ReadRecord(batch_[last]));
    return {};
  }

  void Open(const RawRecord& record) {
    char* const key = record_.Resize(kLongHeaderBytes + record.key.size()) + kLongHeaderBytes;
    key_ = {key, record.key.copy(key, record.key.size())};
    value_ = record.value;
    open_ = true;
  }

  // Adds the open record to the batch, and returns whether that may take more. A large one is not
  // copied again, so no other can be opened until the batch has been read.
  bool Close() {
    if (!std::exchange(open_, false)) return true;
    const size_t bytes = mr::internal::RecordBytes(key_.size(), value_.size());
    if (bytes <= kMostFoldedBytes) {
      places_.emplace_back(count_++, folded_.size());
      AppendRecord(folded_, key_, value_);
      return folded_.size() <= kMostFoldedBytes;
    }
    char* const record = record_.Resize(bytes);
    char* const key = mr::internal::WriteRecordHeader(record, key_.size(), value_.size());
    value_.copy(key + key_.size(), value_.size());
    batch_[count_++] = record;
    return false;
  }

  RecordStream& source_;
  const Round& round_;
  bool open_ = false;  // A key is being folded.
  Batch unread_;
  PaddedBytes record_;  // Room for a long header, and then key_.
  std::string_view key_;
  std::string value_;
  std::string folded_;
  std::vector<std::pair<size_t, size_t>> places_;  // In the batch, and in folded_.
  std::array<const char*, kBatchRecords + 1> batch_;
  size_t count_ = 0;
};

class KeepFirst final : public RecordStream {
 public:
  KeepFirst(RecordStream& source, const Round& round, Reduction::OnFullGroup on_full)
      : source_(source),
        finder_(KeyOrder(round)),
        keep_(round.keep_first),
        on_full_(std::move(on_full)) {}

  Batch Next() override {
    for (Batch batch; !(batch = source_.Next()).empty(); mr::internal::Pulse()) {
      const uint8_t* const starts = finder_.Starts(batch);
      size_t kept = 0;
      for (size_t i = 0; i < batch.size(); ++i) {
        seen_ = starts[i] != 0 ? 1 : seen_ + 1;
        if (seen_ == keep_ && on_full_) on_full_(ReadRecord(batch[i]).key);
        batch[kept] = batch[i];
        kept += seen_ <= keep_;
      }
      if (kept != 0) return batch.first(kept);
    }
    return {};
  }

 private:
  RecordStream& source_;
  GroupFinder finder_;
  const int64_t keep_;
  Reduction::OnFullGroup on_full_;
  int64_t seen_ = 0;
};

}  // namespace

Reduction::Reduction(RecordStream& source, const Round& round, Side side, OnFullGroup on_full)
    : last_(&source) {
  const auto add = [&](std::unique_ptr<RecordStream> step) {
    last_ = steps_.emplace_back(std::move(step)).get();
  };
  if (side == Side::kReduce && round.compare) add(std::make_unique<OrderCheck>(*last_, round));
  if (round.fold) add(std::make_unique<Fold>(*last_, round));
  if (side == Side::kReduce ? round.keep_first != 0 : PrunesOnMapSide(round)) {
    add(std::make_unique<KeepFirst>(*last_, round, std::move(on_full)));
  }
}

}  // namespace millrace
