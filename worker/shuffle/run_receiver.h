// The asking end of a fetch, apart from its transport: appends runs to their partitions' files,
// or links the files that they are in.
#pragma once

#include <sys/uio.h>

#include <deque>
#include <vector>

#include "worker/shuffle/chunk_codec.h"
#include "worker/shuffle/fetch_call.h"
#include "worker/shuffle/run_links.h"

namespace millrace {

// Holds one descriptor at most, and makes about one write for each chunk and partition.
class RunReceiver {
 public:
  RunReceiver(const FetchCall& call, RunLinks& links);  // Both must outlive it.

  // False if there is no use in going on.
  bool Take(const proto::FetchChunk& chunk);
  // Last, with how the call ended.
  FetchOutcome Finish(const absl::Status& status);

 private:
  // The part of a run that has yet to come.
  struct Awaited {
    size_t file = 0;
    uint64_t offset = 0;
    uint64_t length = 0;
  };
  // Pieces of the present chunk that lie end to end in one file.
  struct Batch {
    uint64_t offset = 0;
    uint64_t length = 0;
    std::vector<iovec> pieces;
  };

  size_t FileOf(const proto::Run& run) const;  // Past the last, if it was not asked for.
  bool TakeFile(const proto::FetchChunk::File& offered);
  bool TakeHeaders(const proto::FetchChunk& chunk);
  bool TakeData(std::string_view data);
  void Flush(size_t file);
  absl::Status Write(size_t file, Batch& batch);

  const FetchCall& call_;
  RunLinks& links_;
  ChunkUnpacker unpacker_;
  FetchOutcome outcome_;
  std::deque<Awaited> awaited_;
  std::vector<Batch> batches_;  // Parallel to FetchCall::files.
  UniqueFd open_;
  size_t open_file_ = 0;
};

}  // namespace millrace
