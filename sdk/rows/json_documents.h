// Gives simdjson's document for a line. It is a header so that the walk can inline it.
#pragma once

// The library's assertions catch misuse of its interface, at every token. Sanitized builds, which
// the fuzzers are, keep them.
#pragma push_macro("NDEBUG")
#if !defined(MILLRACE_SANITIZE) && !defined(NDEBUG)
#define NDEBUG
#endif
#define SIMDJSON_DEVELOPMENT_CHECKS 0
#include <simdjson.h>
#pragma pop_macro("NDEBUG")

#include <string>
#include <string_view>

#include "mr/internal/quick_split.h"

namespace mr::internal {

static_assert(simdjson::SIMDJSON_PADDING <= kSlack);

class JsonDocuments {
 public:
  // REQUIRES: the line has kSlack.
  simdjson::error_code Parse(std::string_view line, simdjson::ondemand::document& document) {
    // The byte after the line is taken for a token if the line ends too soon.
    if (const char after = line.data()[line.size()]; after != '\n' && after != '\r') {
      line = {copy_.assign(line).append(kSlack, '\n').data(), line.size()};
    }
    has_escapes_ = line.find('\\') != line.npos;
    return parser_.iterate(line.data(), line.size(), line.size() + kSlack).get(document);
  }

  bool has_escapes() const { return has_escapes_; }  // Of the latest line.

 private:
  simdjson::ondemand::parser parser_;
  std::string copy_;
  bool has_escapes_ = false;
};

}  // namespace mr::internal
