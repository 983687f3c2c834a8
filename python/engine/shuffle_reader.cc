#include "python/engine/shuffle_reader.h"

#include <optional>

#include "jobs/tables/join/spooled_rows.h"
#include "python/engine/keys.h"
#include "python/engine/values.h"

namespace millrace::python {
namespace {

using mr::internal::RawRecord;
using mr::internal::RecordPort;
using mr::internal::RecordPorts;
using tables::TakeSized;

// Walks the records of a shuffle's rounds as one sorted sequence, a group at a time. A shuffle that
// has no groups is all one.
class Reader : public Source {
 public:
  Reader(const Shuffle& shuffle, RecordPorts ports) : shuffle_(shuffle), ports_(ports) {
    for (RecordPort* port : ports) port->IgnoreGroups();
    while (shuffle.has_notes && Peek() && record().key[0] == static_cast<char>(Addressed::kNote)) {
      notes_.append(ReadValue(Take().value));
    }
  }

  nb::object notes() override { return notes_; }
  std::string Place() override { return is_in_group_ ? "the key is " + Shown(GroupKey()) : ""; }

 protected:
  // REQUIRES: InGroup().
  RawRecord record() const { return least_->record(); }
  // The same, and moves on. The record lasts until the next is looked at.
  RawRecord Take() {
    const RawRecord taken = record();
    std::exchange(least_, nullptr)->Pop();
    return taken;
  }

  bool InGroup() {
    return (is_in_group_ || !shuffle_.has_groups()) && Peek() &&
           record().key.starts_with(group_.view());
  }

  // Moves to the next group, past whatever is unread in this one.
  bool NextGroup() {
    while (InGroup()) Take();
    if (!(is_in_group_ = Peek())) return false;
    auto [key, value] = record();
    group_.AssignShortPadded(key.substr(0, KeyBytes(key)));
    const bool is_counted = shuffle_.kind == Shuffle::kCount || shuffle_.kind == Shuffle::kDistinct;
    original_key_.AssignShortPadded(is_counted ? key.substr(group_.size()) : TakeSized(value));
    comparison_.Reset();
    return true;
  }

  nb::object GroupKey() const {
    return original_key_.size() == 0 ? ReadPlainKey(group_.view())
                                     : ReadValue(original_key_.view());
  }

  // What follows the group's part of the current record's key.
  std::string_view RestOfKey() const { return record().key.substr(group_.size()); }

  std::string_view TakeItemBytes() {
    if (shuffle_.is_ordered) CheckOrder();
    std::string_view value = Take().value;
    if (shuffle_.has_groups()) TakeSized(value);
    return value;
  }

  // Null at the group's end.
  nb::object NextInGroup() { return InGroup() ? ReadValue(TakeItemBytes()) : nb::object(); }

  const Shuffle shuffle_;

 private:
  bool Peek() {
    if (least_ != nullptr) return true;
    for (RecordPort* port : ports_) {
      if (port->HasRecord() && (least_ == nullptr || port->record().key < record().key))
        least_ = port;
    }
    return least_ != nullptr;
  }

  void CheckOrder() {
    order_.AssignShortPadded(RestOfKey());
    if (shuffle_.is_descending) Invert(order_.data(), order_.data() + order_.size());
    comparison_.Note(order_.view().substr(0, KeyBytes(order_.view())));
  }

  const RecordPorts ports_;
  RecordPort* least_ = nullptr;  // The one that has the next record, if that is known.
  nb::list notes_;
  bool is_in_group_ = false;
  Buffer group_, original_key_, order_;
  ComparisonCheck comparison_;
};

class ItemReader final : public Reader {
 public:
  using Reader::Reader;

  nb::object Next() override {
    item_.reset();
    return item_ = NextInGroup();
  }
  std::string Place() override { return item_.is_valid() ? "the item is " + Shown(item_) : ""; }

 private:
  nb::object item_;
};

// The engine has added up equal bytes. Several are left for 1 and 1.0, or from several rounds.
class CountReader final : public Reader {
 public:
  using Reader::Reader;

  nb::object Next() override {
    if (!NextGroup()) return {};
    if (shuffle_.kind == Shuffle::kDistinct) return GroupKey();
    int64_t count = 0;
    while (InGroup()) count += mr::internal::Load<int64_t>(Take().value.data());
    return PairOf(GroupKey(), nb::int_(count));
  }
};

class FoldReader final : public Reader {
 public:
  using Reader::Reader;

  nb::object Next() override {
    if (!NextGroup()) return {};
    nb::object total = NextInGroup();
    for (nb::object value; (value = NextInGroup()).is_valid();) {
      // Many a task has nothing left to fold, and so is spared the imports.
      if (!function_) function_ = shuffle_.LoadFold();
      total = Fold(*function_, total, value);
    }
    return PairOf(GroupKey(), total);
  }

 private:
  std::optional<nb::object> function_;
};

// The engine keeps each round's first items, and a shuffle may have several rounds.
class TopReader final : public Reader {
 public:
  using Reader::Reader;

  nb::object Next() override {
    if (given_ == shuffle_.limit || !InGroup()) {
      if (!NextGroup()) return {};
      given_ = 0;
    }
    ++given_;
    return NextInGroup();
  }

 private:
  int64_t given_ = 0;
};

class GroupReader final : public Reader {
 public:
  using Reader::Reader;

  nb::object Next() override {
    loan_.reset();
    if (!NextGroup()) return {};
    return PairOf(GroupKey(), loan_.emplace(members_).iterator());
  }

 private:
  struct Members final : Items {
    explicit Members(GroupReader& of) : reader(of) {}
    nb::object Next() override { return reader.NextInGroup(); }
    GroupReader& reader;
  };

  Members members_{*this};
  std::optional<Loan> loan_;
};

// Spools a key's right items, to a file if they are many, and streams the left ones past them.
class JoinReader final : public Reader {
 public:
  JoinReader(const Shuffle& shuffle, const mr::Task& task, RecordPorts ports)
      : Reader(shuffle, ports), rights_(task) {
    const auto how = Entry<std::string_view>(shuffle.plan, "how");
    gives_pairs_ = how != "semi" && how != "anti";
    keeps_matched_ = how != "anti";
    keeps_lone_left_ = how != "inner" && how != "semi";
    keeps_lone_right_ = how == "full";
  }

  nb::object Next() override {
    while (true) {
      if (const nb::object right = NextRight(); right.is_valid()) return PairOf(left_, right);
      if (!InGroup()) {
        if (!NextGroup()) return {};
        SpoolRights();
        if (keeps_lone_right_ && !InGroup()) Match(nb::none());
      } else if (!(has_right_ ? keeps_matched_ : keeps_lone_left_)) {
        Take();
      } else if (!gives_pairs_) {
        return NextInGroup();
      } else if (has_right_) {
        Match(NextInGroup());
      } else {
        return PairOf(NextInGroup(), nb::none());
      }
    }
  }

 private:
  void SpoolRights() {
    rights_.Clear();
    has_right_ = false;
    while (InGroup() && RestOfKey()[0] == static_cast<char>(Side::kRight)) {
      has_right_ = true;
      gives_pairs_ ? rights_.Add(TakeItemBytes()) : void(Take());
    }
  }

  void Match(nb::object left) {
    left_ = std::move(left);
    next_block_ = 0;
  }

  nb::object NextRight() {
    if (!left_.is_valid()) return {};
    while (unread_.empty()) {
      if (next_block_ == rights_.blocks()) return left_ = nb::object();
      unread_ = rights_.Block(next_block_++);
    }
    mr::internal::Pulse();
    return ReadValue(TakeSized(unread_));
  }

  bool gives_pairs_, keeps_matched_, keeps_lone_left_, keeps_lone_right_;
  tables::SpooledRows rights_;
  bool has_right_ = false;
  nb::object left_;  // Null unless it is being matched with the right items.
  size_t next_block_ = 0;
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<Source> ReadShuffle(const Shuffle& shuffle, const mr::Task& task,
                                    RecordPorts ports) {
  switch (shuffle.kind) {
    case Shuffle::kCount:
    case Shuffle::kDistinct:
      return std::make_unique<CountReader>(shuffle, ports);
    case Shuffle::kFold:
      return std::make_unique<FoldReader>(shuffle, ports);
    case Shuffle::kGroup:
      return std::make_unique<GroupReader>(shuffle, ports);
    case Shuffle::kTop:
      return std::make_unique<TopReader>(shuffle, ports);
    case Shuffle::kJoin:
      return std::make_unique<JoinReader>(shuffle, task, ports);
    default:
      return std::make_unique<ItemReader>(shuffle, ports);
  }
}

}  // namespace millrace::python
