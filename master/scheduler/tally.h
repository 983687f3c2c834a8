// What a job's winning attempts have counted and reported.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/status.h"
#include "master/scheduler/records.h"

namespace millrace {

class Tally {
  struct Total {
    __int128 value = 0;  // It may leave 64 bits and come back, as tasks finish in any order.
    uint32_t tasks = 0;
  };
  using Totals = std::map<std::string, Total, std::less<>>;

 public:
  // One task's share of the totals.
  using Counts = std::vector<std::pair<Totals::iterator, int64_t>>;

  // Puts `result` in the place of whatever the task had counted.
  void Replace(Counts& counts, const proto::Result& result);
  void Withdraw(Counts& counts);

  void AddWarnings(const proto::Result& result);
  // Keeps the first few in the input's order, whichever map ends first.
  void AddBadRecords(TaskId map, const proto::Result& result);
  bool WantsBadRecords(TaskId map) const;

  // An error, fit to fail the job with, if there are too many counters or bad records.
  absl::Status CheckLimits(uint64_t max_bad_records) const;
  // Likewise if a counter does not fit in 64 bits. REQUIRES: all tasks have finished.
  absl::Status CheckTotalsFit() const;

  void Report(proto::JobStatus& status) const;

 private:
  Totals totals_;
  std::vector<std::string> warnings_;
  std::multimap<std::pair<uint32_t, uint32_t>, proto::BadRecord> bad_records_;  // By round and map.
};

}  // namespace millrace
