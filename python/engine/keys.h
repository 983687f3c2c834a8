// Keys as bytes that are equal, and ordered, just when Python says that the keys are. No key's
// bytes start with another's. docs/design-python.md has the format.
#pragma once

#include <string_view>

#include "python/engine/objects.h"

namespace millrace::python {

// A key's first byte is at least this, which leaves the lower ones to records that have no key.
inline constexpr unsigned char kLeastKeyTag = 2;

// `distinct` needs no order, and so takes lists, dicts and sets too.
enum class Containers { kRefused, kAllowed };

// Returns whether the key is plain, which means that ReadPlainKey gives it back as it was. 1.0 is
// not, since its bytes are those of 1.
bool AppendKey(nb::handle key, Buffer& to, Containers containers = Containers::kRefused);
nb::object ReadPlainKey(std::string_view bytes);

// How many of `bytes` make the key that they start with.
size_t KeyBytes(std::string_view bytes);

// Makes bytes sort the other way round.
void Invert(char* begin, const char* end);

// The bytes put keys of any two types in some order, where Python's < would raise. This refuses
// each key that Python could not compare with the one before it.
class ComparisonCheck {
 public:
  void Note(std::string_view key);
  void Reset() { last_.Clear(); }

 private:
  Buffer last_;
};

}  // namespace millrace::python
