#include "python/engine/shuffle_writer.h"

#include <bit>

#include "common/limits.h"
#include "jobs/tables/bytes/key_table.h"
#include "python/engine/keys.h"
#include "python/engine/values.h"

namespace millrace::python {
namespace {

using mr::internal::EmitPort;

// Larger numbers sort later: a byte that counts the number's bytes, and those from the highest.
void AppendOrdinal(uint64_t number, Buffer& to) {
  const int bytes = (static_cast<int>(std::bit_width(number)) + 7) / 8;
  char* const at = to.Reserve(1 + sizeof number);
  *at = static_cast<char>(bytes);
  if (bytes != 0) mr::internal::Store(at + 1, mr::internal::SwapBytes(number << (64 - 8 * bytes)));
  to.Commit(at + 1 + bytes);
}

void EmitRecord(EmitPort& port, std::string_view key, std::string_view value) {
  char* to = port.Reserve(mr::internal::RecordBytes(key.size(), value.size()));
  to = mr::internal::WriteRecordHeader(to, key.size(), value.size());
  port.Commit(tables::WritePadded(tables::WritePadded(to, key), value));
  port.CountRecords();
}

template <class Add>
void AddEach(Items& items, Source& source, Add add) {
  TakeUntilResult(items, source, [&](nb::handle item) {
    add(item);
    return nb::object();
  });
}

// The engine's own table adds these up. A key that is not plain is followed by itself as a value.
void WriteCounts(Items& items, Source& source, Containers containers, EmitPort& port) {
  using mr::internal::KeyTag;
  Buffer key, one;
  constexpr int64_t kOneItem = 1;
  one.Append({reinterpret_cast<const char*>(&kOneItem), sizeof kOneItem});
  AddEach(items, source, [&](nb::handle item) {
    key.Clear();
    if (!AppendKey(item, key, containers)) AppendValue(item, key);
    const auto tag = [&] { return KeyTag::Of(key.view()); };
    const auto write = [](char* to) { mr::internal::Store(to, int64_t{kOneItem}); };
    const bool is_short = key.size() <= KeyTag::kMaxKeyBytes;
    if (is_short) port.AddToDigest<sizeof kOneItem>(tag, write);
    if (port.fold_port() == nullptr || !is_short) return EmitRecord(port, key.view(), one.view());
    port.CountRecords();
    port.fold_port()->Queue(tag(), sizeof kOneItem, write);
  });
}

// Builds a record from the left, and ends its key with the item's position in the dataset. That
// keeps items with equal keys in the order that they had.
class RecordWriter {
 public:
  RecordWriter(const Feed& feed, const mr::TaskInfo& task, EmitPort& port) : port_(port) {
    AppendOrdinal(feed.branch, position_);
    AppendOrdinal(static_cast<uint64_t>(task.index), position_);
  }

  uint64_t count() const { return count_; }

  // Returns the key, empty.
  Buffer& Start() {
    key_.Clear();
    value_.Clear();
    return key_;
  }

  // `original` is the group's key if that is not plain, and otherwise null.
  void AppendOriginal(nb::handle original) {
    scratch_.Clear();
    if (original.is_valid()) AppendValue(original, scratch_);
    value_.AppendSized(scratch_.view());
  }

  void Finish(nb::handle item) {
    AppendValue(item, value_);
    key_.AppendPadded(position_.view());
    AppendOrdinal(count_++, key_);
    EmitRecord(port_, key_.view(), value_.view());
  }

 private:
  EmitPort& port_;
  Buffer position_, key_, value_, scratch_;
  uint64_t count_ = 0;
};

// Folds the values of each key while they are Python's objects, until they take too much memory.
class FoldTable {
 public:
  FoldTable(const Shuffle& shuffle, const mr::TaskInfo& task, RecordWriter& records)
      : function_(shuffle.LoadFold()),
        most_bytes_(std::min<size_t>(static_cast<size_t>(task.memory_bytes) / 2, 256 * kMiB)),
        records_(records) {}

  void Add(nb::handle pair) {
    const bool is_tuple = PyTuple_Check(pair.ptr());
    if ((!is_tuple && !PyList_Check(pair.ptr())) || nb::len(pair) != 2) {
      Refuse("reduce_by_key wants pairs of a key and a value, not " + Shown(pair));
    }
    const auto element = is_tuple ? PyTuple_GetItem : PyList_GetItem;
    const nb::handle key = element(pair.ptr(), 0), value = element(pair.ptr(), 1);
    bytes_.Clear();
    const bool is_plain = AppendKey(key, bytes_);
    const uint32_t number = keys_.Add(bytes_.view());
    if (number == held_.size()) {
      held_.push_back({is_plain ? nb::object() : nb::borrow(key), nb::borrow(value)});
      value_bytes_ += kObjectBytes;
    } else {
      held_[number].value = Fold(function_, held_[number].value, value);
    }
    // A fold may keep all that it is given, as one of lists does, unless that is a number.
    if (!PyLong_CheckExact(value.ptr()) && !PyFloat_CheckExact(value.ptr())) {
      bytes_.Clear();
      AppendValue(value, bytes_);
      value_bytes_ += kObjectBytes + (PyUnicode_Check(value.ptr()) ? 2 : kGrowth) * bytes_.size();
    }
    if (value_bytes_ + keys_.memory_bytes() > most_bytes_) Flush();
  }

  void Flush() {
    for (uint32_t number = 0; number < held_.size(); ++number) {
      records_.Start().Append(keys_.key(number));
      records_.AppendOriginal(held_[number].original_key);
      records_.Finish(held_[number].value);
    }
    held_.clear();
    keys_.Clear();
    value_bytes_ = 0;
  }

 private:
  // About what an object takes in memory: this, and so many times its encoding.
  static constexpr size_t kObjectBytes = 64, kGrowth = 8;

  struct Held {
    nb::object original_key;
    nb::object value;
  };

  const nb::object function_;
  const size_t most_bytes_;
  RecordWriter& records_;
  tables::KeyTable keys_;
  std::vector<Held> held_;
  size_t value_bytes_ = 0;
  Buffer bytes_;
};

// Writes a record for each item.
class ItemWriter {
 public:
  ItemWriter(Feed feed, const mr::TaskInfo& task, RecordWriter& records)
      : feed_(std::move(feed)),
        shuffle_(feed_.shuffle),
        task_(task),
        records_(records),
        side_(Entry<bool>(feed_.plan, "is_right") ? Side::kRight : Side::kLeft) {
    feed_.key.Load();
    feed_.order.Load();
    if (shuffle_.has_notes) {
      watcher_ = LoadFunction(feed_.plan["watcher"]);
      see_ = watcher_.attr("see");
    }
    // The streams, and then each one's tasks, share out the partitions in order.
    const auto tasks = static_cast<uint64_t>(std::max(task.maps, 1));
    gathered_partition_ =
        static_cast<uint32_t>((feed_.branch * tasks + task.index) * task.reducers /
                              (Entry<nb::list>(shuffle_.plan, "streams").size() * tasks));
  }

  void Add(nb::handle item) {
    Buffer& key = records_.Start();
    if (shuffle_.has_groups()) {
      const nb::object group = feed_.key(item);
      records_.AppendOriginal(AppendKey(group, key) ? nb::handle() : nb::handle(group));
    } else if (shuffle_.kind == Shuffle::kGather) {
      AppendAddress(Addressed::kItem, gathered_partition_, key);
    } else if (shuffle_.kind == Shuffle::kDeal) {
      AppendAddress(Addressed::kItem, (records_.count() + task_.index) % task_.reducers, key);
    }
    if (shuffle_.kind == Shuffle::kJoin) key.Append(static_cast<char>(side_));
    if (shuffle_.is_ordered) AppendOrder(item, key);
    if (see_.is_valid()) Call(see_, item);
    records_.Finish(item);
  }

  void SendNote() {
    if (!watcher_.is_valid() || records_.count() == 0) return;
    const nb::object note = watcher_.attr("note")();
    for (int partition = 0; partition < task_.reducers; ++partition) {
      AppendAddress(Addressed::kNote, partition, records_.Start());
      records_.Finish(note);
    }
  }

 private:
  // The reader checks the order too, but only here is the record known that is to blame.
  void AppendOrder(nb::handle item, Buffer& key) {
    const size_t start = key.size();
    if (last_group_.view() != key.view()) {
      comparison_.Reset();
      last_group_.AssignShortPadded(key.view());
    }
    AppendKey(feed_.order(item), key);
    comparison_.Note(key.view().substr(start));
    if (shuffle_.is_descending) Invert(key.data() + start, key.data() + key.size());
  }

  Feed feed_;
  const Shuffle& shuffle_;
  const mr::TaskInfo& task_;
  RecordWriter& records_;
  const Side side_;
  uint32_t gathered_partition_;
  nb::object watcher_, see_;
  Buffer last_group_;
  ComparisonCheck comparison_;
};

}  // namespace

Feed::Feed(mr::JobSettings& job, const Shuffle& into, uint32_t place)
    : shuffle(into),
      plan(Entry<nb::list>(into.plan, "streams")[place]),
      branch(place),
      key(job, plan["key"]),
      order(job, into.plan["order"]) {}

void WriteToShuffle(const Feed& feed, Items& items, Source& source, const mr::TaskInfo& task,
                    EmitPort& port) {
  const Shuffle::Kind kind = feed.shuffle.kind;
  if (kind == Shuffle::kCount) return WriteCounts(items, source, Containers::kRefused, port);
  if (kind == Shuffle::kDistinct) return WriteCounts(items, source, Containers::kAllowed, port);
  RecordWriter records(feed, task, port);
  if (kind == Shuffle::kFold) {
    FoldTable table(feed.shuffle, task, records);
    AddEach(items, source, [&](nb::handle pair) { table.Add(pair); });
    return table.Flush();
  }
  ItemWriter writer(feed, task, records);
  AddEach(items, source, [&](nb::handle item) { writer.Add(item); });
  writer.SendNote();
}

}  // namespace millrace::python
