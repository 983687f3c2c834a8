// From an input in S3, as it was typed, to its objects. Slashes part a key into folders, and the
// rules for files, folders and globs are those of a file system.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "proto/job.pb.h"
#include "s3/client.h"

namespace millrace {

// Each may make many calls at once itself.
inline constexpr size_t kInputsAtOnce = 8;

struct S3Input {
  std::vector<s3::Object> objects;
  std::vector<std::string> folders;  // In which they were looked for, each with its slash.
};

// Any thread may call.
class S3Lister {
 public:
  // It gives up once it has kept `most_entries` objects and folders, over all its calls.
  S3Lister(const proto::Submission& submission, size_t most_entries)
      : submission_(submission), most_entries_(most_entries) {}

  // An error has the code that Control.Submit states for it.
  absl::StatusOr<S3Input> List(const std::string& typed);

 private:
  absl::StatusOr<S3Input> Find(const std::string& typed);
  // These two return whether they found anything.
  absl::StatusOr<bool> AddNamed(const std::string& url, S3Input& input);
  absl::StatusOr<bool> AddFolder(const std::string& folder, S3Input& input);
  absl::Status AddMatches(const std::vector<s3::Object>& matches, S3Input& input);
  // The objects and folders that match, in byte order.
  absl::StatusOr<std::vector<s3::Object>> Match(const std::string& typed);
  absl::StatusOr<std::vector<s3::Object>> MatchIn(const std::vector<s3::Object>& folders,
                                                  const std::string& component, bool is_last);
  absl::Status CheckFinished(const std::string& folder) const;
  absl::Status CountEntry();

  const proto::Submission& submission_;
  const size_t most_entries_;
  const s3::Client client_{{.doubts_address = true}};
  std::atomic<size_t> entries_ = 0;
};

}  // namespace millrace
