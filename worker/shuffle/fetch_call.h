// One call to another worker's shuffle server: what to ask for, and what came of it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "proto/shuffle.pb.h"
#include "worker/disk/work_folder.h"
#include "worker/shuffle/map_log.h"

namespace millrace {

struct FetchCall {
  uint32_t source = 0;
  Peer peer;
  proto::FetchRequest request;
  std::vector<MapLog::Position> entries;        // One for each of the request's map attempts.
  std::vector<std::shared_ptr<Scratch>> files;  // One for each of its partitions, to append to.
  bool is_on_this_machine = false;
};

// A run in its partition's file, or else in `link`.
struct FetchedRun {
  MapLog::Position entry = 0;
  uint32_t largest_block_bytes = 0;
  uint64_t offset = 0;
  uint64_t length = 0;
  std::shared_ptr<Scratch> link = nullptr;  // To the source's own file.
};

struct FetchOutcome {
  absl::Status source_error;  // After either error, the rest means nothing.
  absl::Status disk_error;
  std::vector<std::vector<FetchedRun>> runs;  // Parallel to FetchCall::files.
  std::vector<MapLog::Position> missing;
  bool cannot_link = false;  // A file that was offered is out of reach. As after an error.
};

}  // namespace millrace
