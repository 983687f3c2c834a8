#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "engine/input/stored_file.h"
#include "engine/input/unpacker_protocol.h"

namespace millrace {

// What the user and the worker say about turning stored bytes into text.
struct Decoding {
  std::string encoding = {};
  bool as_text = false;
  std::string unpacker = {};  // The path of mr-unpack.
  std::string object_server = {};
};

// A run of mr-unpack on one stored file. Read gives the bytes of the current file within it.
class UnpackerProcess final : public ByteSource {
 public:
  // `file` must outlive this.
  UnpackerProcess(const StoredFile& file, const Decoding& decoding);
  UnpackerProcess(const UnpackerProcess&) = delete;
  ~UnpackerProcess() override;

  // Moves to the first file or the next, and gives its name.
  std::optional<std::string> NextFile();
  size_t Read(char* into, size_t size) override;
  void CheckUnchanged() const override { file_.CheckUnchanged(); }

  uint64_t stored_position() const { return frame_.stored_position; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  bool HasBytes();
  void Receive(void* into, size_t size);
  std::string ReceiveText();

  const StoredFile& file_;
  pid_t pid_ = 0;
  UniqueFd pipe_;
  UnpackerFrame frame_ = {UnpackerFrame::kBytes, 0, 0};  // Its size is what is left of it.
  std::vector<std::string> warnings_;
};

}  // namespace millrace
