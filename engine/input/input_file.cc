#include "engine/input/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "engine/failure.h"

namespace millrace {

InputFile::InputFile(InputPiece pinned)
    : pinned_(std::move(pinned)),
      format_(FormatOf(path())),
      unpacker_(MakeUnpacker(format_.compression)) {
  // Without O_NONBLOCK, a pipe put in the file's place would hang the open.
  fd_.Reset(open(path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!fd_ && errno == ENOENT) {
    FailJob("the input " + path() +
            " has vanished, or this worker cannot see it; every worker needs the input at the "
            "same path until the job ends");
  }
  if (!fd_) FailFileAccess("open", path());
  CheckUnchanged();

  if (compressed()) {
    packed_buffer_.resize(std::min<uint64_t>(pinned_.file_bytes, kHeadBytes));
    head_.resize(kHeadBytes);
    head_.resize(Unpack(head_.data(), head_.size()));
  } else {
    head_.resize(std::min<uint64_t>(pinned_.file_bytes, kHeadBytes));
    ReadStored(head_.data(), head_.size(), 0);
  }
}

size_t InputFile::Read(char* into, size_t size) {
  if (position_ < head_.size()) {
    size = head_.copy(into, size, position_);
  } else {
    size = compressed() ? Unpack(into, size) : ReadStored(into, size, position_);
  }
  position_ += size;
  return size;
}

void InputFile::CheckUnchanged() const {
  struct stat now{};
  if (!StatFresh(fd_.get(), "", AT_EMPTY_PATH, now)) FailFileAccess("examine", path());
  if (static_cast<uint64_t>(now.st_size) != pinned_.file_bytes ||
      now.st_mtim.tv_sec * 1'000'000'000 + now.st_mtim.tv_nsec != pinned_.modified_ns) {
    FailChanged();
  }
}

size_t InputFile::ReadStored(char* into, size_t size, uint64_t offset) {
  size = std::min<uint64_t>(size, pinned_.file_bytes - std::min(offset, pinned_.file_bytes));
  const ssize_t got = ReadFullyAt(fd_.get(), into, size, offset);
  if (got < 0) FailFileAccess("read", path());
  if (static_cast<size_t>(got) < size) FailChanged();
  stored_position_ = offset + size;
  return size;
}

void InputFile::ReadPacked(uint64_t offset) {
  char* const buffer = packed_buffer_.data();
  packed_ = {buffer, ReadStored(buffer, packed_buffer_.size(), offset)};
}

size_t InputFile::Unpack(char* into, size_t size) {
  std::span<char> out(into, size);
  while (!out.empty()) {
    if (packed_.empty()) ReadPacked(stored_position_);
    if (!in_member_) {
      if (packed_.empty()) break;
      if (!FindNextMember()) continue;
    }
    const size_t untouched = packed_.size() + out.size();
    const Coder::State state = unpacker_->Step(packed_, out, false);
    if (state == Coder::State::kFailed) FailDamaged("corrupt, or is not what its suffix says");
    in_member_ = state == Coder::State::kInMember;
    if (in_member_ && packed_.size() + out.size() == untouched) FailDamaged("truncated");
  }
  return size - out.size();
}

// Takes off `packed_` what comes between members, and returns whether one starts there.
bool InputFile::FindNextMember() {
  // Block devices and tar pad an archive with zeros.
  packed_.remove_prefix(std::min(packed_.find_first_not_of('\0'), packed_.size()));
  const std::string_view magic = format_.magic;
  if (packed_.empty() || magic.empty()) return !packed_.empty();

  if (packed_.starts_with(magic)) return true;
  const uint64_t start = stored_position();
  ReadPacked(start);
  size_t differences = 0;
  for (size_t i = 0; i < std::min(magic.size(), packed_.size()); ++i) {
    differences += packed_[i] != magic[i];
  }
  // A member that is damaged, or that stands behind other bytes, holds records that would be lost.
  if (differences <= (packed_.size() > magic.size() ? 1 : 0) ||
      packed_.find(magic) != std::string_view::npos) {
    return true;
  }
  trailing_bytes_ = pinned_.file_bytes - start;
  stored_position_ = pinned_.file_bytes;
  packed_ = {};
  return false;
}

void InputFile::FailChanged() const {
  FailJob("the input " + path() +
          " changed after the job was submitted; submit again once nothing writes to it");
}

void InputFile::FailDamaged(std::string_view how) const {
  CheckUnchanged();
  FailJob("the archive " + path() + " is " + std::string(how) +
          "; fetch or compress it again, or leave it out");
}

}  // namespace millrace
