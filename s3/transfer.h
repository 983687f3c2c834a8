// Moving whole files to and from S3, in parts.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "common/system/files.h"
#include "s3/client.h"

namespace millrace::s3 {

using Sink = std::function<absl::Status(std::string_view bytes)>;
// Gives the next bytes, which last until its next call, or nothing at the end.
using Source = std::function<absl::StatusOr<std::optional<std::string_view>>()>;

struct FileUpload {
  Path path;
  uint64_t size = 0;
  Upload upload = {};
  std::vector<std::string> part_etags = {};
};

// The size of each of a file's parts but the last, within S3's limits on their sizes and number.
uint64_t PartBytes(uint64_t file_bytes);

// Sends each file as the parts of its upload, and fills in their ETags. It holds none in memory.
// `on_progress` is called often, by several threads.
absl::Status SendFiles(const Client& client, std::span<FileUpload> files, size_t calls_at_once,
                       const std::function<void()>& on_progress);

// Gives all of the object to `sink`, in order. It holds 12 MiB.
absl::Status ReadWhole(const Client& client, const std::string& url, const Sink& sink);

// The same, into a file that it makes or truncates.
absl::Status Download(
    const Client& client, const std::string& url, const Path& file,
    const std::function<void()>& on_progress = [] {});

// Makes an object of all that `source` gives, or none. It holds 16 MiB, and takes up to 156 GiB.
absl::Status WriteWhole(const Client& client, const std::string& url, const Source& source);

}  // namespace millrace::s3
