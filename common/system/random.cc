#include "common/system/random.h"

#include <unistd.h>

#include "common/check.h"
#include "common/text/text.h"

namespace millrace {

std::string RandomHex(size_t digits) {
  std::string bytes((digits + 1) / 2, '\0');
  CHECK(getentropy(bytes.data(), bytes.size()) == 0);
  return Hex(bytes).substr(0, digits);
}

}  // namespace millrace
