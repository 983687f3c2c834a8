// What a task prints: all of it, or its start and its end.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

// What is kept of a log at one moment.
struct LogText {
  // What a reader lacks who has seen the first `seen_bytes` of all that was printed.
  std::string After(uint64_t seen_bytes) const;

  std::string text;            // As BoundedLog::Text gives it.
  uint64_t printed_bytes = 0;  // Those that are left out too.
};

class BoundedLog {
 public:
  void Append(std::string_view bytes);

  // At most kMaxAttemptLogBytes, with a line that says how much was left out, if any was.
  std::string Text() const;
  uint64_t total_bytes() const { return total_bytes_; }
  // The last few lines, to end an error's message.
  std::string LastLines() const;

 private:
  std::string head_;
  std::string tail_;
  uint64_t total_bytes_ = 0;
};

}  // namespace millrace
