#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "jobs/tables/bytes/key_table.h"
#include "jobs/tables/join/join_records.h"

namespace millrace::tables {

// The records of one side of a join, in memory and by key.
class HeldRows {
 public:
  // The rows of one key, in the order in which they were added.
  struct Chain {
    uint32_t first = kNone, last = kNone;
    Kind kind = kRightMark;   // Of those rows, if there are any.
    bool is_matched = false;  // For the caller.
  };

  // REQUIRES: both are padded.
  void Add(std::string_view key, std::string_view half) {
    const uint32_t number = keys_.Add(MatchOf(key));
    if (number == chains_.size()) chains_.emplace_back();
    if (KindOf(key) == kRightMark) return;
    Chain& chain = chains_[number];
    chain.kind = KindOf(key);
    const auto place = static_cast<uint32_t>(rows_.size());
    if (chain.last == kNone) {
      chain.first = place;
    } else {
      std::memcpy(rows_.data() + chain.last + offsetof(Header, next), &place, sizeof place);
    }
    chain.last = place;
    const Header header = {kNone, static_cast<uint32_t>(half.size())};
    char* const to = rows_.Reserve(sizeof header + half.size());
    std::memcpy(to, &header, sizeof header);
    rows_.Commit(WritePadded(to + sizeof header, half));
  }

  void Clear() {
    keys_.Clear();
    chains_.clear();
    rows_.Clear();
  }

  // Of the records that match the one with this key; null if there are none.
  Chain* Find(std::string_view key) {
    const std::optional<uint32_t> number = keys_.Find(MatchOf(key));
    return number ? &chains_[*number] : nullptr;
  }

  // The same for up to KeyTable::kMostAtOnce, so that their waits for memory overlap.
  void FindAll(std::span<const ByteRecord> records, Chain** found) {
    std::array<std::string_view, KeyTable::kMostAtOnce> matches;
    std::array<uint32_t, KeyTable::kMostAtOnce> numbers;
    for (size_t i = 0; i < records.size(); ++i) matches[i] = MatchOf(records[i].key);
    keys_.FindAll({matches.data(), records.size()}, numbers.data());
    for (size_t i = 0; i < records.size(); ++i) {
      found[i] = numbers[i] != KeyTable::kAbsent ? &chains_[numbers[i]] : nullptr;
      if (found[i] != nullptr && found[i]->first != kNone)
        __builtin_prefetch(rows_.data() + found[i]->first);
    }
  }

  // Calls `visit(half)`, which is padded.
  template <class Visit>
  void ForEachRow(const Chain& chain, Visit visit) const {
    Header header;
    for (uint32_t place = chain.first; place != kNone; place = header.next) {
      const char* const row = rows_.view().data() + place;
      std::memcpy(&header, row, sizeof header);
      visit(std::string_view(row + sizeof header, header.size));
    }
  }

  // Calls `visit(match, chain)`, with what MatchOf gave.
  template <class Visit>
  void ForEachKey(Visit visit) const {
    for (uint32_t number = 0; number < keys_.size(); ++number)
      visit(keys_.key(number), chains_[number]);
  }

  size_t memory_bytes() const {
    return keys_.memory_bytes() + chains_.size() * sizeof(Chain) + rows_.size();
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  struct Header {
    uint32_t next, size;
  };

  KeyTable keys_;
  std::vector<Chain> chains_;
  Buffer rows_;  // Each a Header and then its half.
};

}  // namespace millrace::tables
