// The calls of S3 that Millrace uses. Objects and folders are named by their URLs, as
// common/text/s3_url.h has them, and errors are as for s3::Call. Any thread may call.
#pragma once

#include <absl/time/time.h>

#include <functional>
#include <string>
#include <vector>

#include "s3/request.h"

namespace millrace::s3 {

// How many small calls are worth making at once.
inline constexpr size_t kCallsAtOnce = 32;

struct Object {
  std::string url;
  uint64_t size = 0;
  std::string etag = {};
  absl::Time modified = {};
  absl::Duration age = {};  // By the server's own clock. Only a listing gives it.
  std::string writer = {};  // As Put or BeginUpload was told. Only Head gives it.

  // Consoles and Hadoop make such objects, to show a folder that holds nothing.
  bool is_folder() const { return size == 0 && url.ends_with('/'); }
};

enum class Depth {
  kAll,
  kOneLevel,  // Each subfolder stands for what is in it, as an empty object that ends in a slash.
};

// Sees each object of a listing as it comes. Its error ends the listing.
using Filter = std::function<absl::StatusOr<bool>(const Object&)>;

struct Upload {
  std::string url;
  std::string id;
};

class Client {
 public:
  explicit Client(Patience patience = {}) : patience_(std::move(patience)) {}

  absl::StatusOr<Object> Head(const std::string& url) const;
  // Nothing if there is no such object.
  absl::StatusOr<std::optional<Object>> Find(const std::string& url) const;

  // The objects whose URLs start with `prefix`, in byte order.
  absl::StatusOr<std::vector<Object>> List(const std::string& prefix, Depth depth = Depth::kAll,
                                           const Filter& keeps = {}) const;

  // Fills `into` from the very object that `pinned` describes. NOT_FOUND if that has been removed
  // or replaced.
  absl::Status Read(const Object& pinned, uint64_t offset, std::span<char> into) const;
  // For a small object.
  absl::StatusOr<std::string> ReadAll(const std::string& url) const;

  // `writer` is plain ASCII, and is kept with the object.
  absl::Status Put(const std::string& url, std::string_view bytes,
                   const std::string& writer = "") const;
  // One that does not exist is no error.
  absl::Status Remove(const std::vector<std::string>& urls) const;
  absl::Status RemoveAll(const std::string& prefix) const;

  // A multipart upload shows nothing until it is completed, and is paid for until it is completed
  // or aborted. `may_have_twins` tells that the call was repeated, and so may have begun others.
  absl::StatusOr<Upload> BeginUpload(const std::string& url, const std::string& writer,
                                     bool& may_have_twins) const;
  // Parts are numbered from 1. Returns this one's ETag.
  absl::StatusOr<std::string> SendPart(const Upload& upload, size_t number, const Body& body) const;
  // NOT_FOUND if it has no part, or has been completed or aborted.
  absl::Status CheckUpload(const Upload& upload) const;
  // It may be repeated, if `writer` is that of BeginUpload and no other object's. NOT_FOUND if the
  // upload is lost, as it can be on MinIO when a connection ends in the middle of this call.
  absl::Status CompleteUpload(const Upload& upload, const std::vector<std::string>& part_etags,
                              const std::string& writer) const;
  // One that does not exist is no error.
  absl::Status AbortUploads(const std::vector<Upload>& uploads) const;
  // All those of one object, or in a folder if `url` ends in a slash. MinIO finds none by a folder.
  absl::Status AbortUploadsOf(const std::string& url) const;

 private:
  Patience patience_;
};

}  // namespace millrace::s3
