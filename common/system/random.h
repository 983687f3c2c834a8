#pragma once

#include <cstddef>
#include <string>

namespace millrace {

// Up to 512 lower-case hex digits from the kernel's generator: fit for identities and for secrets.
std::string RandomHex(size_t digits);

}  // namespace millrace
