// Any Python object as bytes. The usual types are written here, and an item that holds another is
// pickled whole. docs/design-python.md has the format.
#pragma once

#include <string_view>

#include "python/engine/objects.h"

namespace millrace::python {

void AppendValue(nb::handle value, Buffer& to);
// REQUIRES: `bytes` are all that one AppendValue wrote.
nb::object ReadValue(std::string_view bytes);

// The same as a line of a file, so that stored items can be split and sampled as text is. The line
// is written with its line feed, and read without.
void AppendValueLine(nb::handle value, Buffer& to);
nb::object ReadValueLine(std::string_view line);

}  // namespace millrace::python
