#include "s3/transfer.h"

#include <fcntl.h>

#include <algorithm>

#include "common/limits.h"
#include "common/parallel.h"
#include "common/system/crash_point.h"
#include "common/system/random.h"

namespace millrace::s3 {
namespace {

// S3 takes parts of 5 MiB to 5 GiB.
constexpr uint64_t kUsualPartBytes = 16 * kMiB;
constexpr uint64_t kMostParts = 10'000;

uint64_t DivideUp(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

absl::Status SendFilePart(const Client& client, FileUpload& file, size_t index,
                          const std::function<void()>& on_progress) {
  ASSIGN_OR_RETURN(const UniqueFd source, OpenFile(file.path, O_RDONLY));
  const uint64_t start = index * PartBytes(file.size);
  const auto read = [&](uint64_t offset, std::span<char> into) {
    on_progress();
    return std::cmp_equal(ReadFullyAt(source.get(), into.data(), into.size(), start + offset),
                          into.size());
  };
  const Body body = {std::min(PartBytes(file.size), file.size - start), read};
  ASSIGN_OR_RETURN(file.part_etags[index], client.SendPart(file.upload, index + 1, body));
  CrashPoint("upload-midway");
  return absl::OkStatus();
}

// Cuts a source into parts of the usual size.
class PartReader {
 public:
  explicit PartReader(const Source& source) : source_(source) {}

  // It is shorter only at the end.
  absl::StatusOr<std::string_view> Next() {
    part_.clear();
    while (rest_ && part_.size() < kUsualPartBytes) {
      const std::string_view taken = rest_->substr(0, kUsualPartBytes - part_.size());
      part_ += taken;
      rest_->remove_prefix(taken.size());
      if (!rest_->empty()) continue;
      ASSIGN_OR_RETURN(rest_, source_());
    }
    return part_;
  }

  bool has_ended() const { return !rest_; }

 private:
  const Source& source_;
  std::optional<std::string_view> rest_ = "";
  std::string part_;
};

absl::Status SendAndComplete(const Client& client, const Upload& upload, const std::string& writer,
                             std::string_view part, PartReader& parts) {
  std::vector<std::string> etags;
  while (!part.empty()) {
    if (etags.size() == kMostParts) {
      return absl::ResourceExhaustedError(
          fmt::format("{} would have more than {} GiB, the limit for a stream; give it in pieces",
                      upload.url, kMostParts * kUsualPartBytes / kGiB));
    }
    ASSIGN_OR_RETURN(std::string etag, client.SendPart(upload, etags.size() + 1, BodyOf(part)));
    etags.push_back(std::move(etag));
    ASSIGN_OR_RETURN(part, parts.Next());
  }
  return client.CompleteUpload(upload, etags, writer);
}

}  // namespace

uint64_t PartBytes(uint64_t file_bytes) {
  return std::max(kUsualPartBytes, DivideUp(file_bytes, kMostParts));
}

absl::Status SendFiles(const Client& client, std::span<FileUpload> files, size_t calls_at_once,
                       const std::function<void()>& on_progress) {
  std::vector<std::pair<FileUpload*, size_t>> parts;
  for (FileUpload& file : files) {
    file.part_etags.resize(std::max<uint64_t>(1, DivideUp(file.size, PartBytes(file.size))));
    for (size_t index = 0; index < file.part_etags.size(); ++index)
      parts.emplace_back(&file, index);
  }
  return ForEachAtOnce(parts.size(), calls_at_once, [&](size_t i) {
    return SendFilePart(client, *parts[i].first, parts[i].second, on_progress);
  });
}

absl::Status ReadWhole(const Client& client, const std::string& url, const Sink& sink) {
  constexpr uint64_t kRangeBytes = 3 * kMiB;
  constexpr size_t kRangesAtOnce = 4;
  ASSIGN_OR_RETURN(const Object object, client.Head(url));
  std::string window;
  for (uint64_t offset = 0; offset < object.size; offset += window.size()) {
    window.resize(std::min(kRangesAtOnce * kRangeBytes, object.size - offset));
    const auto read_range = [&](size_t i) {
      const std::span<char> rest = std::span(window).subspan(i * kRangeBytes);
      return client.Read(object, offset + i * kRangeBytes,
                         rest.first(std::min<uint64_t>(rest.size(), kRangeBytes)));
    };
    RETURN_IF_ERROR(ForEachAtOnce(DivideUp(window.size(), kRangeBytes), kRangesAtOnce, read_range));
    RETURN_IF_ERROR(sink(window));
  }
  return absl::OkStatus();
}

absl::Status Download(const Client& client, const std::string& url, const Path& file,
                      const std::function<void()>& on_progress) {
  ASSIGN_OR_RETURN(const UniqueFd copy, OpenFile(file, O_WRONLY | O_CREAT | O_TRUNC));
  return ReadWhole(client, url, [&](std::string_view bytes) {
    on_progress();
    return WriteAll(copy.get(), bytes) ? absl::OkStatus() : ErrnoError("write", file.native());
  });
}

absl::Status WriteWhole(const Client& client, const std::string& url, const Source& source) {
  PartReader parts(source);
  ASSIGN_OR_RETURN(const std::string_view first, parts.Next());
  if (parts.has_ended()) return client.Put(url, first);

  const std::string writer = RandomHex(16);
  bool may_have_twins = false;
  ASSIGN_OR_RETURN(const Upload upload, client.BeginUpload(url, writer, may_have_twins));
  absl::Status status = SendAndComplete(client, upload, writer, first, parts);
  if (!status.ok()) status.Update(client.AbortUploads({upload}));
  if (may_have_twins) status.Update(client.AbortUploadsOf(url));
  return status;
}

}  // namespace millrace::s3
