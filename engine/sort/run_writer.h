#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/system/fd.h"
#include "engine/pages.h"
#include "engine/sort/key_sample.h"
#include "engine/sort/record_stream.h"
#include "engine/sort/run.h"

namespace millrace {

// Makes a file of runs. It is not synced: a run that is lost or damaged is made again.
class RunWriter {
 public:
  // `sample` may be null, and is otherwise shown every record.
  explicit RunWriter(std::string path, bool takes_digest = false, KeySample* sample = nullptr);

  // Adds the records as one run, if there are any.
  void Append(uint32_t partition, RecordStream& records);

  // The same in steps, for a run that is in buckets. Its bins must come in order.
  void BeginRun(uint32_t partition);
  // REQUIRES: `records` lie end to end with kSlack, and are one or would fit in a block.
  void Add(uint32_t bin, std::string_view records);
  void EndRun();

  // Writes out what is held, so that the runs can be read.
  void Flush();

  const std::string& path() const { return path_; }
  const std::vector<Run>& runs() const { return runs_; }
  uint64_t file_bytes() const { return file_bytes_; }
  uint64_t record_bytes() const { return record_bytes_; }
  // Of the records and the partition of each, or 0 if it takes none.
  uint64_t digest() const { return digest_; }

 private:
  void AddBatch(Batch batch);
  void Put(std::string_view records);
  void EndBlock();
  void NoteBlock(char* header, std::string_view records);
  void Write(std::string_view bytes);

  std::string path_;
  const bool takes_digest_;
  KeySample* const sample_;
  UniqueFd fd_;
  Pages buffer_;
  char* block_;   // The header of the block being filled. What is before it is ready to write.
  char* cursor_;  // Where that block's next record goes.
  uint64_t file_bytes_ = 0;  // Of sealed blocks.
  uint64_t record_bytes_ = 0;
  Run run_;                              // The one being written.
  uint32_t bin_ = BlockHeader::kSorted;  // Of the block being filled.
  std::vector<Run> runs_;
  uint64_t run_digest_ = 0;
  uint64_t digest_ = 0;
};

}  // namespace millrace
