#pragma once

#include <mr/task.h>

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "jobs/tables/bytes/buffer.h"

namespace millrace::tables {

// Rows that can be read again and again. The latest are in memory, and any others in a scratch
// file.
class SpooledRows {
 public:
  explicit SpooledRows(const mr::Task& task);

  // REQUIRES: `row` is padded, as it is given back, and none has been read since Clear.
  void Add(std::string_view row) {
    if (held_.size() >= memory_bytes_) Spill();
    held_.Commit(WritePadded(WriteVarint(held_.Reserve(row.size() + 16), row.size()), row));
  }
  void Clear() {
    held_.Clear();
    spilled_blocks_ = 0;
  }

  // The rows lie in blocks, from which TakeSized takes them. A block lasts until the next call.
  // REQUIRES: the blocks are asked for in order, from 0.
  size_t blocks() const { return spilled_blocks_ + 1; }
  std::string_view Block(size_t block) {
    return block == spilled_blocks_ ? held_.view() : ReadBlock(block == 0);
  }

  template <class Visit>
  void ForEach(Visit visit) {
    for (size_t block = 0; block < blocks(); ++block) {
      for (std::string_view rows = Block(block); !rows.empty();) visit(TakeSized(rows));
    }
  }

 private:
  void Spill();
  std::string_view ReadBlock(bool is_first);
  void Check(bool succeeded) const;

  const mr::Task task_;
  const size_t memory_bytes_;
  const std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Buffer held_, block_;
  size_t spilled_blocks_ = 0;
};

}  // namespace millrace::tables
