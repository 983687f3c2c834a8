#include "jobs/text/matching_lines.h"

#include <optional>

#include "jobs/text/literal_search.h"
#include "jobs/text/pattern_literals.h"

namespace millrace {
namespace {

constexpr size_t kSampleBytes = 16 << 10;

// Where nearly every line has a literal, the search only adds to the work, so it rests a while.
constexpr size_t kLeastTriesToRest = 64;
constexpr size_t kRestBytes = 2 << 20;

}  // namespace

void ForEachMatchingLine(const std::string& text, LinePattern& pattern, mr::Lines& lines,
                         const std::function<void(std::string_view)>& take) {
  const auto try_line = [&](std::string_view line) {
    if (pattern.IsFoundIn(line)) take(line);
  };
  if (!lines.Next()) return;
  const std::string_view sample = lines.ahead().substr(0, kSampleBytes);
  const std::optional<std::vector<Literal>> literals = RequiredLiterals(text, sample);
  if (!literals) {
    do try_line(lines.current());
    while (lines.Next());
    return;
  }

  const LiteralSearch search(*literals, sample);
  do {
    const std::string_view block = lines.ahead();
    const auto find_from = [&](const char* from) {
      return from + search.Find({from, block.end()});
    };
    const char* found = find_from(block.begin());
    size_t seen = 0, tried = 0;
    for (;; lines.Next()) {
      const std::string_view line = lines.current();
      ++seen;
      if (found < line.end()) {
        ++tried;
        try_line(line);
        found = find_from(line.end());
      }
      // The block's last line may have lost a CR. If an empty line is left, it is the next block.
      if (block.end() - line.end() <= 1) break;
    }
    if (tried < kLeastTriesToRest || tried < seen - seen / 4) continue;
    for (size_t bytes = 0; bytes < kRestBytes; bytes += lines.current().size() + 1) {
      if (!lines.Next()) return;
      try_line(lines.current());
    }
  } while (lines.Next());
}

}  // namespace millrace
