#include <mr/job.h>

#include <memory>
#include <string>
#include <string_view>

#include "jobs/text/line_pattern.h"
#include "jobs/text/matching_lines.h"
#include "jobs/text/pattern_literals.h"

namespace {

void Grep(mr::Job<std::string_view>& job) {
  job.Summary("Writes the lines that match a pattern");
  const std::string text = job.Param("pattern", "", "A regular expression, in RE2's syntax");
  const auto pattern = std::make_shared<millrace::LinePattern>(text);
  if (text.empty()) job.RefuseParam("pattern", "a regular expression");
  if (!pattern->error().empty())
    job.RefuseParam("pattern", "a regular expression; " + pattern->error());

  if (pattern->error().empty() && millrace::RequiredLiterals(text, "")) {
    job.Input({.min_split_bytes = 64 << 20});
  }
  job.MapTask([text, pattern](mr::Task&, mr::Lines& lines, auto& out) {
    millrace::ForEachMatchingLine(text, *pattern, lines,
                                  [&](std::string_view line) { out.Emit(line); });
  });
  job.Reducers(0);
}

}  // namespace

int main(int argc, char** argv) { return mr::Main(argc, argv, Grep); }
