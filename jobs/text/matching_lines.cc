#include "jobs/text/matching_lines.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "jobs/text/literal_search.h"
#include "jobs/text/pattern_literals.h"

namespace millrace {
namespace {

constexpr size_t kSampleBytes = 16 << 10;
constexpr size_t kLiteralsForAPass = 32;

// Where nearly every line has a literal, the search only adds to the work, so it rests a while.
constexpr size_t kLeastTriesToRest = 64;
constexpr size_t kRestBytes = 2 << 20;

// A search for many literals has many false starts, so each takes a few and makes its own pass.
class Searches {
 public:
  Searches(const std::vector<Literal>& literals, std::string_view sample) {
    // Without vectors, several passes would take longer than RE2.
    const bool is_plain = LiteralSearch::BestInstructions() == LiteralSearch::Instructions::kPlain;
    const size_t passes =
        is_plain ? 1 : (literals.size() + kLiteralsForAPass - 1) / kLiteralsForAPass;
    const auto start_of = [&](size_t pass) {
      return literals.begin() + static_cast<ptrdiff_t>(literals.size() * pass / passes);
    };
    for (size_t i = 0; i < passes; ++i) {
      passes_.push_back({LiteralSearch({start_of(i), start_of(i + 1)}, sample)});
    }
  }

  // These give a place before which no literal ends. `rest` is what is left of the same block.
  const char* FindFirst(std::string_view block) {
    for (Pass& pass : passes_) pass.found = block.begin();
    return FindNext(block);
  }
  const char* FindNext(std::string_view rest) {
    const char* first = rest.end();
    for (Pass& pass : passes_) {
      if (pass.found <= rest.begin()) pass.found = rest.begin() + pass.search.Find(rest);
      first = std::min(first, pass.found);
    }
    return first;
  }

 private:
  struct Pass {
    LiteralSearch search;
    const char* found = nullptr;
  };

  std::vector<Pass> passes_;
};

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

  Searches searches(*literals, sample);
  do {
    const std::string_view block = lines.ahead();
    const char* found = searches.FindFirst(block);
    size_t seen = 0, tried = 0;
    for (;; lines.Next()) {
      const std::string_view line = lines.current();
      ++seen;
      if (found < line.end()) {
        ++tried;
        try_line(line);
        found = searches.FindNext({line.end(), block.end()});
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
