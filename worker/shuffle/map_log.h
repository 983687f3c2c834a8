// A worker's copy of one shuffle's log of finished maps: who holds each map's output.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/orders.pb.h"

namespace millrace {

struct Peer {
  std::string worker_id;
  std::string address;
};

class MapLog {
 public:
  using Position = uint32_t;  // Of an entry. Entries are never removed, only superseded.

  struct Entry {
    uint32_t map = 0;
    uint32_t source = 0;  // An index into sources().
    uint64_t digest = 0;
    std::string attempt_id;
    bool damaged = false;
  };
  struct Source {
    Peer peer;
    bool is_on_this_machine = false;
    std::vector<Position> entries;
  };

  // Returns the entry that this one supersedes, if any. Repeating a map's entry changes nothing.
  std::optional<Position> Append(const proto::FinishedMaps::Entry& news);
  void MarkDamaged(Position position) { entries_[position].damaged = true; }

  const Entry& operator[](Position position) const { return entries_[position]; }
  const std::vector<Source>& sources() const { return sources_; }
  // One more than the highest map that has been seen.
  uint32_t maps() const { return current_.size(); }

  std::optional<Position> Current(uint32_t map) const;
  bool IsCurrent(Position position) const { return Current(entries_[position].map) == position; }
  // Whether runs that were fetched under this entry can stand for those of the map's current one.
  bool IsUsable(Position position) const;

 private:
  uint32_t SourceOf(const proto::FinishedMaps::Entry& news);

  std::deque<Entry> entries_;
  std::vector<std::optional<Position>> current_;  // By map.
  std::vector<Source> sources_;
  std::map<std::string, uint32_t> source_of_worker_;
};

}  // namespace millrace
