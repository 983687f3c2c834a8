#pragma once

#include <cstdint>
#include <string>

#include "common/system/fd.h"
#include "engine/input/byte_source.h"

namespace millrace {

// The records of a file that start in [offset, offset + length), and the file as it was pinned.
struct InputPiece {
  std::string path;
  uint64_t offset = 0;
  uint64_t length = 0;
  uint64_t file_bytes = 0;
  int64_t modified_ns = 0;
  std::string input = {};  // The name of the job's input that it belongs to.
};

// The bytes of an input file as they are stored. Fails the attempt if the file is not as pinned.
class StoredFile final : public ByteSource {
 public:
  explicit StoredFile(InputPiece pinned);

  const InputPiece& pinned() const { return pinned_; }
  uint64_t position() const { return position_; }
  void Seek(uint64_t position) { position_ = position; }

  size_t Read(char* into, size_t size) override;
  void CheckUnchanged() const override;

 private:
  [[noreturn]] void FailChanged() const;

  InputPiece pinned_;
  UniqueFd fd_;
  uint64_t position_ = 0;
};

}  // namespace millrace
