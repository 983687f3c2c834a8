// The output of the maps that ran on this worker. Any thread may use these.
//
// A shuffle's index, which grows with maps times reducers, is in a file. Memory holds only
// where each map's part of it starts.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "proto/task.pb.h"
#include "worker/disk/work_folder.h"
#include "worker/shuffle/shuffle_id.h"

namespace millrace {

struct IndexedRun {
  uint32_t partition = 0;
  uint32_t largest_block_bytes = 0;
  uint64_t offset = 0;
  uint64_t length = 0;

  void CopyTo(proto::Run& run) const;
  bool operator==(const IndexedRun&) const = default;
};

// The runs that one round's maps made on this worker, and their index.
class ShuffleRuns {
 public:
  explicit ShuffleRuns(WorkFolder& folder)
      : index_(folder.NewScratch("index")), pack_(folder.NewScratch("pack")) {}

  // Takes over `file`, which holds `result`'s runs. Returns the bytes of each partition.
  absl::StatusOr<std::vector<uint64_t>> Add(const std::string& attempt_id,
                                            std::shared_ptr<Scratch> file, uint32_t reducers,
                                            const proto::Result& result);
  std::vector<std::string> Attempts() const;

  // For one thread's series of look-ups. Holds one descriptor.
  class Reader {
   public:
    explicit Reader(std::shared_ptr<const ShuffleRuns> shuffle) : shuffle_(std::move(shuffle)) {}

    // Sets `runs` to the attempt's for these partitions, and returns the file that has them, which
    // lasts as long as this. Fails if the attempt is unknown or its index is damaged.
    absl::StatusOr<const Path*> Find(const std::string& attempt_id,
                                     std::span<const uint32_t> partitions,
                                     std::vector<IndexedRun>& runs);

   private:
    friend class ShuffleRuns;

    // A map has one line for each partition, then one for each further run.
    struct Line {
      uint64_t offset = 0;
      uint64_t length = 0;
      uint32_t largest_block_bytes = 0;
      uint32_t next = 0;  // The partition's next line, counted from the map's first; or 0.
      uint64_t checksum = 0;

      uint64_t ChecksumAt(uint64_t number) const;
    };

    absl::StatusOr<Line> ReadLine(uint64_t number, size_t read_ahead);

    std::shared_ptr<const ShuffleRuns> shuffle_;
    UniqueFd index_;
    std::vector<Line> lines_;
    uint64_t first_line_ = 0;
  };

 private:
  friend class RunStore;

  struct MapOutput {
    std::shared_ptr<Scratch> file;
    uint64_t first_line = 0;
    uint32_t reducers = 0;
  };

  const MapOutput* FindOutput(const std::string& attempt_id) const;

  const std::shared_ptr<Scratch> index_;
  // The outputs of maps whose runs are many and tiny, end to end. Opening a file for each such run
  // would cost the reducers more than this copy does.
  const std::shared_ptr<Scratch> pack_;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, MapOutput> outputs_;  // Only ever added to.
};

// The open shuffles' runs, for the shuffle server. A shuffle's files go once its last reader has.
class RunStore {
 public:
  explicit RunStore(WorkFolder& folder) : folder_(folder) {}

  std::shared_ptr<ShuffleRuns> Open(const ShuffleId& id);  // Unless it is open.
  void CloseIf(const ShuffleFilter& is_unwanted);
  std::vector<std::string> Attempts(const std::string& job_id) const;
  // Cuts the runs of these partitions off the ends of the shuffle's files, where maps put them.
  // Punching holes would free more, but file systems first write to disk what is to be punched.
  // The cut shows through other workers' links too.
  void Discard(const ShuffleId& id, uint32_t below_partition) const;
  std::shared_ptr<const ShuffleRuns> Find(const ShuffleId& id) const;  // Null unless it is open.
  const std::string& disk_id() const { return folder_.disk_id(); }

 private:
  WorkFolder& folder_;
  mutable std::mutex mutex_;
  std::map<ShuffleId, std::shared_ptr<ShuffleRuns>> shuffles_;
};

}  // namespace millrace
