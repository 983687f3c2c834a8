// Hard links to the run files of workers that share this one's disk, so that reducers read those
// runs in place. A link keeps its file even if the worker that made it dies and is cleared away.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "worker/disk/work_folder.h"

namespace millrace {

// Any thread may use it.
class RunLinks {
 public:
  explicit RunLinks(WorkFolder& folder) : folder_(folder) {}

  // A name in our own folder for that file. Its bytes count as its maker's, not as ours.
  // Null if no link can be made, or unless `path` is a map's output in a work folder of our own
  // user, and is that inode of our disk.
  std::shared_ptr<Scratch> Link(const Path& path, uint64_t inode);

 private:
  std::shared_ptr<Scratch> MakeLink(const Path& path, uint64_t inode);

  WorkFolder& folder_;
  std::mutex mutex_;
  // By inode, which no other file can take while the link lasts.
  std::map<uint64_t, std::weak_ptr<Scratch>> links_;
  size_t sweep_at_ = 0;
};

// Whether it is named as the file of one map's runs is.
bool IsMapOutputName(const Path& path);

}  // namespace millrace
