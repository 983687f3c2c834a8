#pragma once

#include <cstddef>

namespace millrace {

// Bytes that are read once, from start to end. Sources are stacked: one unpacks or decodes another.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Returns fewer than `size` bytes only at the end.
  virtual size_t Read(char* into, size_t size) = 0;
  // Fails the attempt if the file beneath has changed, which would explain any damage found in it.
  virtual void CheckUnchanged() const = 0;
};

}  // namespace millrace
