// Cuts what a command prints into lines, which end at LF, CRLF or a lone CR.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace millrace::stream {

class LineBuffer {
 public:
  // One read(2), and its result.
  ssize_t ReadFrom(int fd) {
    if (begin_ != 0) {
      std::memmove(bytes_.data(), bytes_.data() + begin_, held());
      end_ -= std::exchange(begin_, 0);
    }
    if (bytes_.size() < end_ + kReadBytes) bytes_.resize(end_ + kReadBytes);
    const ssize_t count = read(fd, bytes_.data() + end_, kReadBytes);
    if (count > 0) end_ += static_cast<size_t>(count);
    return count;
  }

  // These give text for ForEachLine, which lasts until the next read. A CR at the very end waits,
  // since an LF may follow.
  std::string_view TakeWholeLines() {
    const std::string_view text(bytes_.data() + begin_, held());
    size_t size = text.size() - (text.ends_with('\r') ? 1 : 0);
    const size_t searched = std::exchange(searched_, size);
    while (size > searched && text[size - 1] != '\n' && text[size - 1] != '\r') --size;
    if (size == searched) return {};
    begin_ += size;
    searched_ -= size;
    return text.substr(0, size);
  }
  std::string_view TakeAll() {
    searched_ = 0;
    return {bytes_.data() + std::exchange(begin_, end_), bytes_.data() + end_};
  }

  size_t held() const { return end_ - begin_; }

 private:
  static constexpr size_t kReadBytes = 128 * 1024;

  std::string bytes_;
  size_t begin_ = 0;
  size_t end_ = 0;
  size_t searched_ = 0;  // So many of the held bytes are known to end no line.
};

// The last line needs no end.
template <class Visit>
void ForEachLine(std::string_view text, Visit visit) {
  const auto next = [&](char wanted, size_t from) {
    return std::min(text.find(wanted, from), text.size());
  };
  size_t cr = next('\r', 0);
  size_t lf = next('\n', 0);
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(cr, lf);
    visit(text.substr(start, end - start));
    start = (cr + 1 == lf ? lf : end) + 1;
    if (cr < start) cr = next('\r', start);
    if (lf < start) lf = next('\n', start);
  }
}

}  // namespace millrace::stream
