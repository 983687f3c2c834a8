#include "worker/shuffle/run_links.h"

#include <sys/stat.h>
#include <unistd.h>

namespace millrace {

std::shared_ptr<Scratch> RunLinks::Link(const Path& path, uint64_t inode) {
  const std::lock_guard lock(mutex_);
  if (links_.size() >= sweep_at_) {
    std::erase_if(links_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * links_.size() + 1;
  }
  std::shared_ptr<Scratch> link = links_[inode].lock();
  if (link == nullptr) links_[inode] = link = MakeLink(path, inode);
  return link;
}

std::shared_ptr<Scratch> RunLinks::MakeLink(const Path& path, uint64_t inode) {
  const auto is_the_file = [&](const Path& name) {
    struct stat about = {};
    return lstat(name.c_str(), &about) == 0 && S_ISREG(about.st_mode) &&
           about.st_uid == geteuid() && about.st_ino == inode;
  };
  // The system would read a path only up to its first NUL, and so not the name that was checked.
  if (!path.is_absolute() || path.native().find('\0') != std::string::npos ||
      !IsMapOutputName(path) || !IsOwnUsersWorkFolder(path.parent_path()) || !is_the_file(path)) {
    return nullptr;
  }
  // No link crosses file systems. The second look is for a name that was changed meanwhile.
  std::shared_ptr<Scratch> made = folder_.NewScratch("linked");
  return link(path.c_str(), made->path().c_str()) == 0 && is_the_file(made->path()) ? made
                                                                                    : nullptr;
}

bool IsMapOutputName(const Path& path) { return path.filename().native().starts_with("runs-"); }

}  // namespace millrace
