#pragma once

#include <cstdint>
#include <string>

#include "common/system/fd.h"
#include "engine/input/byte_source.h"
#include "proto/task.pb.h"

namespace millrace {

// The bytes of an input file as they are stored. Fails the attempt if the file is not as pinned.
class StoredFile final : public ByteSource {
 public:
  // `object_server` is that of the task, and serves the file if it is an object in S3.
  StoredFile(proto::Piece pinned, std::string object_server);

  const proto::Piece& pinned() const { return pinned_; }
  uint64_t position() const { return position_; }
  void Seek(uint64_t position) { position_ = position; }

  size_t Read(char* into, size_t size) override;
  // Seeks, and then reads.
  std::string ReadAt(uint64_t position, size_t size);
  void CheckUnchanged() const override;

 private:
  bool is_object() const { return pinned_.object() != 0; }
  // Sets errno if it leaves no descriptor.
  void Open();
  bool IsAsPinned() const;
  [[noreturn]] void FailChanged() const;

  proto::Piece pinned_;
  std::string object_server_;
  UniqueFd fd_;
  uint64_t position_ = 0;
};

}  // namespace millrace
