#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/input/decompressed.h"
#include "engine/input/stored_file.h"
#include "engine/input/unpacker_process.h"
#include "engine/input/unpacker_thread.h"
#include "mr/internal/quoting.h"

namespace millrace {

// The text of one stored file: unpacked, decoded, and for an archive, one member after another.
// Fails the job if the file is damaged, and the attempt if it is not as pinned.
class InputFile {
 public:
  static constexpr size_t kHeadBytes = 64 << 10;

  explicit InputFile(proto::Piece pinned, Decoding decoding = {});
  InputFile(const InputFile&) = delete;

  const proto::Piece& pinned() const { return stored_.pinned(); }
  // Whether it is packed or encoded, and so can only be read from its start.
  bool is_sequential() const { return is_sequential_; }

  // Moves to the first member or the next. A file that is no archive is its own one member.
  bool NextMember();

  // These are of the current member.
  const std::string& name() const { return name_; }
  std::string_view head() const { return std::string_view(head_).substr(0, kHeadBytes); }
  // REQUIRES: nothing has been read.
  mr::internal::FileHead LongHead();
  // REQUIRES: !is_sequential().
  void Seek(uint64_t position) { position_ = position; }
  // Returns 0 only at the end.
  size_t Read(char* into, size_t size);

  // How much of the file as stored has been used up.
  uint64_t stored_position() const;
  // For the user, about the bytes that have been read so far.
  std::vector<std::string> Warnings() const;
  void CheckUnchanged() const { stored_.CheckUnchanged(); }

 private:
  void ChooseSource();
  void ReadHead();
  void ExtendHead(size_t size);

  StoredFile stored_;
  const Decoding decoding_;
  bool is_sequential_ = false;
  bool has_started_ = false;
  std::optional<Decompressed> decompressed_;
  std::optional<UnpackerThread> thread_;  // Takes over `decompressed_` if the text is long.
  std::optional<UnpackerProcess> unpacker_;
  ByteSource* source_ = &stored_;

  std::string name_;
  std::string head_;
  bool head_is_whole_ = false;
  uint64_t position_ = 0;
};

}  // namespace millrace
