// Parses lines of JSON into dicts, through simdjson, whose header is compiled only here.
#pragma once

#include <memory>
#include <string_view>

#include "python/engine/objects.h"

namespace millrace::python {

class JsonObjects {
 public:
  JsonObjects();
  ~JsonObjects();

  // Null if the line is no JSON object, or has a number that does not fit in 64 bits.
  // REQUIRES: the line has kSlack.
  nb::object Parse(std::string_view line);

 private:
  struct Parser;
  const std::unique_ptr<Parser> parser_;
};

}  // namespace millrace::python
