#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "common/system/fd.h"
#include "engine/compression.h"
#include "mr/internal/ports.h"

namespace millrace {

// The part files that one attempt writes, in a folder that this makes. There may be any number:
// they share two descriptors and `buffer_bytes`.
class PartFiles final : public mr::internal::FilesPort {
 public:
  struct Summary {
    int64_t records = 0;
    bool named_files = false;
    std::string empty_part = {};  // The own part's name, if it was made and holds nothing.
    std::map<std::string, uint64_t> file_bytes = {};  // Of each file that was made, as stored.
  };

  // `header` starts every part. One that holds nothing else counts as empty.
  PartFiles(std::string folder, const mr::PartFormat& format, std::string header,
            std::string_view default_prefix, int index, size_t buffer_bytes, bool syncs = true);
  ~PartFiles();

  mr::internal::BytePort& OwnPart() override;
  mr::internal::BytePort& NamedPart(std::string_view name) override;
  // Writes out every file. If it `syncs`, they and the folder are then durable.
  Summary Finish();

 private:
  class Part;

  Part& PartCalled(const std::string& file_name);
  void WillBuffer(size_t more_bytes);

  const std::string folder_;
  const mr::PartFormat format_;
  const std::string header_;
  const size_t buffer_bytes_;
  const bool syncs_;
  std::map<std::string, std::unique_ptr<Part>> parts_;
  Part* own_ = nullptr;
  bool own_was_named_ = false;
  Part* open_named_ = nullptr;
  size_t buffered_bytes_ = 0;

  // The own part is one compressed member. The others share a packer, so each write is a member.
  std::unique_ptr<Coder> own_packer_;
  std::unique_ptr<Coder> shared_packer_;
  std::string packed_;
};

}  // namespace millrace
