#include "jobs/tables/join/spooled_rows.h"

namespace millrace::tables {

SpooledRows::SpooledRows(const mr::Task& task)
    : task_(task),
      memory_bytes_(static_cast<size_t>(std::min<int64_t>(task.info().memory_bytes / 4, 4 << 20))),
      path_(task.info().scratch_dir + "/rows-of-one-key"),
      file_(nullptr, std::fclose) {}

// A block is its size and then its rows.
void SpooledRows::Spill() {
  if (file_ == nullptr) file_.reset(std::fopen(path_.c_str(), "w+e"));
  Check(file_ != nullptr);
  if (spilled_blocks_++ == 0) Check(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  const size_t size = held_.size();
  Check(std::fwrite(&size, sizeof size, 1, file_.get()) == 1 &&
        std::fwrite(held_.data(), size, 1, file_.get()) == 1);
  held_.Clear();
}

std::string_view SpooledRows::ReadBlock(bool is_first) {
  if (is_first) Check(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  size_t size = 0;
  Check(std::fread(&size, sizeof size, 1, file_.get()) == 1);
  char* const rows = block_.Reserve(size);
  Check(std::fread(rows, size, 1, file_.get()) == 1);
  return {rows, size};
}

void SpooledRows::Check(bool succeeded) const {
  if (!succeeded) task_.FailFileAccess("use", path_);
}

}  // namespace millrace::tables
