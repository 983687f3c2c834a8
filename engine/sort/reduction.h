#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/sort/key_order.h"
#include "engine/sort/record_stream.h"

namespace millrace {

// A sorted stream of one partition, after the job's Combine and KeepFirst.
class Reduction final : public RecordStream {
 public:
  enum class Side {
    kMap,     // More records of any key may yet turn up.
    kReduce,  // These are all there are. A job's own comparator is checked against them too.
  };
  // Told the key of the last record kept in each group that is full.
  using OnFullGroup = std::function<void(std::string_view)>;

  // A record that a combiner may yet change cannot be judged by KeepFirst.
  static bool PrunesOnMapSide(const Round& round) {
    return round.keep_first != 0 && !round.fold && !round.combine_run;
  }

  Reduction(RecordStream& source, const Round& round, Side side, OnFullGroup on_full = {});

  Batch Next() override { return last_->Next(); }

 private:
  std::vector<std::unique_ptr<RecordStream>> steps_;
  RecordStream* last_;
};

}  // namespace millrace
