// Decides which of a shuffle's runs this worker fetches next, and knows which it has. It does no
// I/O and takes no lock.
//
// Each partition's runs are appended to one file, unless they are read through a link. Besides the
// partitions that reduce attempts wait for, only a window of the likely ones is tracked, so memory
// does not grow with maps times reducers.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "worker/shuffle/fetch_call.h"
#include "worker/shuffle/shuffle_id.h"

namespace millrace {

// What a reduce attempt reads.
struct ReduceInput {
  struct OwnMap {
    uint32_t map = 0;
    std::string attempt_id;
  };
  std::vector<OwnMap> own;  // Their runs are read in place.
  std::shared_ptr<Scratch> file;
  std::vector<std::pair<uint32_t, FetchedRun>> fetched;  // By map; in `file` or a link.
  std::vector<MapLog::Position> origins;                 // For each map: whom to blame for damage.
};

// The input, or whose runs cannot be had, or an error that is no source's fault: ABORTED if it is
// not the task's either.
using Gathered = std::variant<ReduceInput, proto::RunsLost, absl::Status>;

class FetchPlan {
 public:
  using MakeFile = std::function<std::shared_ptr<Scratch>()>;

  // With a `disk_id`, sources that have the same are asked to leave their runs in place.
  FetchPlan(ShuffleId shuffle, std::string own_worker_id, MakeFile make_file,
            std::string disk_id = "");

  void AddMaps(const proto::FinishedMaps& page);
  void Expect(std::vector<uint32_t> partitions);

  // A reduce attempt calls Demand, then Gather until that has an answer, then Withdraw.
  struct Ticket {
    uint32_t partition = 0;
    uint64_t epoch = 0;
  };
  Ticket Demand(uint32_t partition);
  std::optional<Gathered> Gather(const Ticket& ticket, uint32_t maps);
  void Withdraw(const Ticket& ticket);

  // Frees the disk of a partition that has been reduced.
  void Forget(uint32_t partition);
  // Holds on to a partition for the next round that reads it, until Forget.
  void Retain(uint32_t partition);
  // Drops all that came from this entry, and returns the complaint for the master.
  proto::RunsLost MarkLost(MapLog::Position origin, const std::string& why);

  // A source gets one call at a time. Each call must be finished or abandoned.
  std::optional<FetchCall> NextCall();
  void Finish(const FetchCall& call, const FetchOutcome& outcome);
  void Abandon(const FetchCall& call) { busy_sources_.erase(call.source); }
  // Whether one of the maps that it asks for has run again.
  bool IsOutdated(const FetchCall& call) const;

  bool has_demand() const { return !demanded_.empty(); }

 private:
  struct Partition {
    std::shared_ptr<Scratch> file;
    std::vector<FetchedRun> runs;
    std::map<uint32_t, size_t> cursors;  // By source: it lacks none of the entries before this.
    std::vector<std::optional<MapLog::Position>> origins;  // By map, for the maps that it has.
    absl::Status disk_error;
    bool is_retained = false;

    bool Has(uint32_t map) const { return map < origins.size() && origins[map]; }
  };

  void Track(uint32_t partition);
  void SlideWindow();
  void Drop(uint32_t map, const std::function<bool(MapLog::Position)>& is_bad);
  bool IsUsable(MapLog::Position entry) const;
  bool IsOwn(uint32_t source) const;
  std::vector<MapLog::Position> Lacking(Partition& partition, uint32_t source, size_t at_most);
  std::vector<uint32_t> Wanted(bool ahead) const;
  uint64_t BytesAhead() const;
  size_t PairsPerCall() const;
  FetchCall MakeCall(uint32_t source, std::vector<MapLog::Position> entries,
                     const std::vector<uint32_t>& wanted);
  void Keep(Partition& partition, const FetchCall& call, const std::vector<FetchedRun>& runs,
            const std::vector<MapLog::Position>& missing);
  proto::RunsLost Complaint(const std::vector<MapLog::Position>& entries, const std::string& why,
                            bool unreachable) const;
  Gathered InputOf(const Partition& partition, uint32_t maps) const;

  // Why a source is left alone until the log grows or another attempt starts.
  struct Trouble {
    std::string why;
    std::vector<MapLog::Position> missing;  // Empty if it did not answer.
  };

  const ShuffleId shuffle_;
  const std::string own_worker_id_;
  const MakeFile make_file_;
  const std::string disk_id_;

  MapLog log_;
  uint64_t epoch_ = 0;  // Goes up when a map's output changes.

  std::map<uint32_t, Partition> tracked_;
  std::vector<uint32_t> demanded_;  // Oldest first.
  std::vector<uint32_t> expected_;  // Soonest first; none of them started.
  std::vector<uint32_t> window_;    // The tracked ones among the first of those.
  std::set<uint32_t> started_;
  std::vector<bool> is_linked_;  // By entry: whether any of its runs were left in place.

  std::set<uint32_t> busy_sources_;
  std::set<uint32_t> unlinkable_sources_;
  std::map<uint32_t, Trouble> troubles_;
  uint64_t fetched_bytes_ = 0;
  uint64_t fetched_pairs_ = 0;  // A pair is one map's output for one partition.
};

}  // namespace millrace
