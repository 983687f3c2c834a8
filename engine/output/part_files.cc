#include "engine/output/part_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <utility>
#include <vector>

#include "common/limits.h"
#include "common/system/crash_point.h"
#include "engine/failure.h"
#include "engine/input/packing.h"

namespace millrace {
namespace {

constexpr size_t kLeastPartBufferBytes = 512;
constexpr size_t kMostPartBufferBytes = 256 * kKiB;
constexpr uint64_t kWritebackBytes = 8 * kMiB;
constexpr size_t kMaxPartsOfATask = 100'000;

std::string EscapeFileName(std::string_view name) {
  std::string escaped;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte == 0x7F || c == '/' || c == '%') {
      char code[4];
      escaped.append(code, static_cast<size_t>(std::snprintf(code, sizeof code, "%%%02X", byte)));
    } else {
      escaped += c;
    }
  }
  return escaped;
}

void SyncAndClose(UniqueFd& fd, const std::string& path) {
  if (fsync(fd.get()) != 0 || close(fd.Release()) != 0) FailFileAccess("write", path);
  mr::internal::Pulse();
}

}  // namespace

class PartFiles::Part final : public mr::internal::BytePort {
 public:
  Part(PartFiles& files, std::string name) : files_(files), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  uint64_t stored_bytes() const { return stored_bytes_; }
  bool empty() const { return written_bytes_ == 0 && cursor_ == buffer_.get(); }

  void GiveUpBuffer() {
    Flush();
    files_.buffered_bytes_ -= std::exchange(capacity_, 0);
    buffer_.reset();
    cursor_ = limit_ = nullptr;
  }

  void WriteRest() {
    // Even with nothing in it, an archive needs one member.
    const bool needs_member = is_own() || empty();
    Flush();
    if (needs_member) Write({}, true);
    StartWriteback();
  }

  void Sync() {
    Open();
    SyncAndClose(fd_, path());
  }

 private:
  bool is_own() const { return this == files_.own_; }
  std::string path() const { return files_.folder_ + "/" + name_; }

  // The buffer doubles each time it fills, so that busy files get most of the memory.
  void MakeRoom(size_t size) override {
    const size_t held = static_cast<size_t>(cursor_ - buffer_.get());
    if (held + size > kMostPartBufferBytes) Flush();
    if (static_cast<size_t>(limit_ - cursor_) >= size) return;

    const size_t wanted =
        std::max(std::clamp(2 * capacity_, kLeastPartBufferBytes, kMostPartBufferBytes),
                 static_cast<size_t>(cursor_ - buffer_.get()) + size);
    files_.WillBuffer(wanted - capacity_);
    auto larger = std::make_unique_for_overwrite<char[]>(wanted + mr::internal::kSlack);
    cursor_ = std::copy(buffer_.get(), cursor_, larger.get());
    limit_ = larger.get() + wanted;
    buffer_ = std::move(larger);
    files_.buffered_bytes_ += wanted - std::exchange(capacity_, wanted);
  }

  void Flush() {
    if (cursor_ == buffer_.get()) return;
    Write({buffer_.get(), cursor_}, !is_own());
    written_bytes_ += static_cast<size_t>(cursor_ - buffer_.get());
    cursor_ = buffer_.get();
  }

  void Write(std::string_view bytes, bool end_member) {
    if (!std::exchange(has_header_, true) && !files_.header_.empty()) Write(files_.header_, false);
    Coder* const packer = (is_own() ? files_.own_packer_ : files_.shared_packer_).get();
    if (packer == nullptr) return Store(bytes);
    for (bool done = false; !done;) {
      std::span<char> out(files_.packed_);
      const Coder::State state = packer->Step(bytes, out, end_member);
      if (state == Coder::State::kFailed) Fail({.message = "cannot compress " + path()});
      Store({files_.packed_.data(), out.data()});
      done = end_member ? state == Coder::State::kMemberEnded : bytes.empty();
    }
  }

  void Store(std::string_view bytes) {
    Open();
    if (!WriteAll(fd_.get(), bytes)) FailFileAccess("write", path());
    stored_bytes_ += bytes.size();
    if ((unsynced_bytes_ += bytes.size()) >= kWritebackBytes) StartWriteback();
  }

  // Only a hint: the disk works while the task does, and the last sync has little left to do.
  void StartWriteback() {
    Open();
    if (files_.syncs_) sync_file_range(fd_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    unsynced_bytes_ = 0;
    mr::internal::Pulse();
  }

  void Open() {
    if (fd_) return;
    if (!is_own()) {
      Part* const other = std::exchange(files_.open_named_, this);
      if (other != nullptr && other->fd_ && close(other->fd_.Release()) != 0) {
        FailFileAccess("write", other->path());
      }
    }
    // O_EXCL catches two names that the file system takes for one.
    const int flags = std::exchange(made_, true) ? O_APPEND : O_CREAT | O_EXCL;
    fd_.Reset(open(path().c_str(), O_WRONLY | O_CLOEXEC | flags, 0666));
    if (!fd_) FailFileAccess("create", path());
  }

  PartFiles& files_;
  const std::string name_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  uint64_t written_bytes_ = 0;
  uint64_t stored_bytes_ = 0;  // Once compressed.
  uint64_t unsynced_bytes_ = 0;
  bool has_header_ = false;
  bool made_ = false;
  UniqueFd fd_;
};

PartFiles::PartFiles(std::string folder, const mr::PartFormat& format, std::string header,
                     std::string_view default_prefix, int index, size_t buffer_bytes, bool syncs)
    : folder_(std::move(folder)),
      format_(format),
      header_(std::move(header)),
      buffer_bytes_(buffer_bytes),
      syncs_(syncs),
      own_packer_(MakePacker(format.compression)),
      packed_(own_packer_ != nullptr ? 64 * kKiB : 0, '\0') {
  if (mkdir(folder_.c_str(), 0777) != 0) FailFileAccess("create", folder_);
  char number[16];
  std::snprintf(number, sizeof number, "%05d", index);
  own_ = &PartCalled(std::string(format.prefix.empty() ? default_prefix : format.prefix) + number);
}

PartFiles::~PartFiles() = default;

mr::internal::BytePort& PartFiles::OwnPart() { return *own_; }

mr::internal::BytePort& PartFiles::NamedPart(std::string_view name) {
  if (shared_packer_ == nullptr) shared_packer_ = MakePacker(format_.compression);
  Part& part = PartCalled("part-" + std::string(name));
  own_was_named_ |= &part == own_;
  return part;
}

PartFiles::Part& PartFiles::PartCalled(const std::string& file_name) {
  const std::string name =
      EscapeFileName(file_name + format_.suffix).append(SuffixOf(format_.compression));
  if (name.size() > NAME_MAX) {
    FailJob("the output file name " + name.substr(0, 60) + "... has " +
            std::to_string(name.size()) + " bytes: want at most " + std::to_string(NAME_MAX));
  }
  std::unique_ptr<Part>& part = parts_[name];
  if (parts_.size() > kMaxPartsOfATask) {
    FailJob("a task names more than " + std::to_string(kMaxPartsOfATask) +
            " output files; name fewer, or use more reducers");
  }
  if (part == nullptr) part = std::make_unique<Part>(*this, name);
  return *part;
}

void PartFiles::WillBuffer(size_t more_bytes) {
  if (buffered_bytes_ + more_bytes <= buffer_bytes_) return;
  for (const auto& [name, part] : parts_) part->GiveUpBuffer();
}

PartFiles::Summary PartFiles::Finish() {
  CrashPoint("output-before-sync");
  Summary summary{.named_files = parts_.size() > 1 || own_was_named_};
  std::vector<Part*> written;
  for (const auto& [name, part] : parts_) {
    if (part.get() == own_ && part->empty() && !own_was_named_) {
      if (summary.named_files || format_.skip_empty) continue;
      summary.empty_part = name;
    }
    summary.records += part->records();
    part->WriteRest();
    summary.file_bytes[name] = part->stored_bytes();
    written.push_back(part.get());
  }
  if (!syncs_) return summary;
  // Only once all are written, so that one commit of the file system's journal serves them all.
  for (Part* const part : written) part->Sync();
  UniqueFd folder(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) FailFileAccess("open", folder_);
  SyncAndClose(folder, folder_);
  return summary;
}

}  // namespace millrace
