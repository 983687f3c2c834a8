#include "engine/input/stored_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "engine/failure.h"
#include "engine/input/served_objects.h"

namespace millrace {

StoredFile::StoredFile(proto::Piece pinned, std::string object_server)
    : pinned_(std::move(pinned)), object_server_(std::move(object_server)) {
  if (is_object()) return;
  Open();
  if (fd_ && IsAsPinned()) return;
  // NFS may remember that the name was absent, or stood for a file that has since been renamed.
  RefreshPath(pinned_.path());
  Open();
  if (!fd_ && errno == ENOENT) {
    FailMachine("the input " + pinned_.path() +
                " has vanished, or this worker cannot see it; every worker needs the input at the "
                "same path until the job ends");
  }
  if (!fd_) FailFileAccess("open", pinned_.path());
  CheckUnchanged();
}

size_t StoredFile::Read(char* into, size_t size) {
  size = std::min<uint64_t>(size, pinned_.file_bytes() - std::min(position_, pinned_.file_bytes()));
  if (is_object()) {
    ReadServedObject(object_server_, pinned_, position_, {into, size});
  } else {
    const ssize_t got = ReadFullyAt(fd_.get(), into, size, position_);
    if (got < 0) FailFileAccess("read", pinned_.path());
    if (static_cast<size_t>(got) < size) FailChanged();
  }
  position_ += size;
  return size;
}

std::string StoredFile::ReadAt(uint64_t position, size_t size) {
  Seek(position);
  std::string bytes(std::min<uint64_t>(size, pinned_.file_bytes()), '\0');
  bytes.resize(Read(bytes.data(), bytes.size()));
  return bytes;
}

// Each range of an object is checked as it is fetched.
void StoredFile::CheckUnchanged() const {
  if (!is_object() && !IsAsPinned()) FailChanged();
}

// Without O_NONBLOCK, a pipe put in the file's place would hang the open.
void StoredFile::Open() {
  fd_.Reset();
  fd_.Reset(open(pinned_.path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

bool StoredFile::IsAsPinned() const {
  struct stat now{};
  if (!StatFresh(fd_.get(), "", AT_EMPTY_PATH, now)) FailFileAccess("examine", pinned_.path());
  return static_cast<uint64_t>(now.st_size) == pinned_.file_bytes() &&
         ModifiedNs(now) == pinned_.modified_ns();
}

void StoredFile::FailChanged() const {
  FailMachine("the input " + pinned_.path() +
              " changed after the job was submitted; submit again once nothing writes to it");
}

}  // namespace millrace
