#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "common/fd.h"
#include "engine/compression.h"

namespace millrace {

// The records of a file that start in [offset, offset + length), and the file as it was pinned.
struct InputPiece {
  std::string path;
  uint64_t offset = 0;
  uint64_t length = 0;
  uint64_t file_bytes = 0;
  int64_t modified_ns = 0;
};

// The bytes of one input file, unpacked. Fails the job if the file is damaged, or is not as pinned.
class InputFile {
 public:
  static constexpr size_t kHeadBytes = 64 << 10;

  explicit InputFile(InputPiece pinned);

  const std::string& path() const { return pinned_.path; }
  bool compressed() const { return unpacker_ != nullptr; }
  std::string_view head() const { return head_; }
  // How much of the file as stored has been used up.
  uint64_t stored_position() const { return stored_position_ - packed_.size(); }
  // How many bytes after an archive's last member were no part of it, once its end has been read.
  uint64_t trailing_bytes() const { return trailing_bytes_; }

  // REQUIRES: !compressed().
  void Seek(uint64_t position) { position_ = position; }
  // Returns 0 only at the end.
  size_t Read(char* into, size_t size);
  void CheckUnchanged() const;

 private:
  size_t ReadStored(char* into, size_t size, uint64_t offset);
  void ReadPacked(uint64_t offset);
  size_t Unpack(char* into, size_t size);
  bool FindNextMember();
  [[noreturn]] void FailChanged() const;
  [[noreturn]] void FailDamaged(std::string_view how) const;

  InputPiece pinned_;
  UniqueFd fd_;
  std::string head_;
  uint64_t position_ = 0;
  uint64_t stored_position_ = 0;

  CompressedFormat format_;
  std::unique_ptr<Coder> unpacker_;
  std::string packed_buffer_;
  std::string_view packed_;
  bool in_member_ = true;
  uint64_t trailing_bytes_ = 0;
};

}  // namespace millrace
