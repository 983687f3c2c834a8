#include "unpack/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "engine/failure.h"

namespace millrace {
namespace {

bool HasHiddenStep(const std::filesystem::path& path) {
  return std::ranges::any_of(path, [](const std::filesystem::path& step) {
    return step != ".." && (step.native().starts_with('.') || step.native().starts_with('_'));
  });
}

}  // namespace

Archive::Archive(ByteSource& packed, StoredFile* seekable, Packing::Kind kind, std::string name)
    : source_(packed),
      seekable_(seekable),
      kind_(kind),
      name_(std::move(name)),
      block_(64 << 10, '\0'),
      archive_(archive_read_new(), archive_read_free) {
  archive* const reader = archive_.get();
  if (kind == Packing::kTar) {
    archive_read_support_format_tar(reader);
    // Otherwise it would stop, with no error, at the end of the first of several joined tars.
    archive_read_set_format_option(reader, "tar", "read_concatenated_archives", "1");
  } else if (kind == Packing::kZip) {
    if (seekable_ == nullptr)
      FailJob(name_ + " is a zip within another archive; unpack the outer one");
    seekable_->Seek(0);
    archive_read_support_format_zip_seekable(reader);
    archive_read_set_seek_callback(reader, Seek);
  } else {
    for (const auto support :
         {archive_read_support_filter_xz, archive_read_support_filter_lzma,
          archive_read_support_filter_lzip, archive_read_support_filter_lz4,
          archive_read_support_filter_compress, archive_read_support_format_raw,
          archive_read_support_format_empty}) {
      support(reader);
    }
  }
  if (archive_read_open(reader, this, nullptr, ReadBlock, nullptr) != ARCHIVE_OK ||
      (kind == Packing::kFilter && archive_filter_count(reader) == 1)) {
    FailDamaged();
  }
}

std::optional<std::string> Archive::NextMember() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    // A warning is for a name that is not in this locale's encoding.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) FailDamaged();
    if (kind_ == Packing::kFilter) return "";
    const char* const typed = archive_entry_pathname(entry);
    const auto path = std::filesystem::path(typed != nullptr ? typed : "?").lexically_normal();
    if (archive_entry_filetype(entry) == AE_IFDIR || HasHiddenStep(path)) continue;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
      FailJob("the archive " + name_ + " holds " + path.native() +
              ", which is a link or a device and has no bytes of its own; unpack the archive, or "
              "make it again with tar --dereference --hard-dereference");
    }
    if (archive_entry_is_encrypted(entry) != 0) {
      FailJob("the archive " + name_ + " is encrypted; unpack it with its password");
    }
    return path;
  }
}

size_t Archive::Read(char* into, size_t size) {
  if (archive_format(archive_.get()) == ARCHIVE_FORMAT_EMPTY) return 0;
  size_t filled = 0;
  while (filled < size) {
    const la_ssize_t got = archive_read_data(archive_.get(), into + filled, size - filled);
    if (got < 0) FailDamaged();
    if (got == 0) break;
    filled += static_cast<size_t>(got);
  }
  return filled;
}

ssize_t Archive::ReadBlock(archive*, void* self, const void** block) {
  Archive& reader = *static_cast<Archive*>(self);
  *block = reader.block_.data();
  ByteSource& source = reader.kind_ == Packing::kZip ? *reader.seekable_ : reader.source_;
  try {
    return static_cast<ssize_t>(source.Read(reader.block_.data(), reader.block_.size()));
  } catch (...) {
    reader.source_failure_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

int64_t Archive::Seek(archive*, void* self, int64_t offset, int whence) {
  StoredFile& file = *static_cast<Archive*>(self)->seekable_;
  if (whence == SEEK_CUR) offset += static_cast<int64_t>(file.position());
  if (whence == SEEK_END) offset += static_cast<int64_t>(file.pinned().file_bytes());
  if (offset < 0) return ARCHIVE_FATAL;
  file.Seek(static_cast<uint64_t>(offset));
  return offset;
}

void Archive::FailDamaged() const {
  if (source_failure_) std::rethrow_exception(source_failure_);
  CheckUnchanged();
  const char* const detail = archive_error_string(archive_.get());
  std::string how = "truncated or " + std::string(kCorrupt);
  if (detail != nullptr) how.append(" (").append(detail).append(")");
  FailDamagedArchive(name_, how);
}

}  // namespace millrace
