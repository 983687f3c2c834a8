#include "common/system/identity.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace millrace {

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name = {};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

std::string UserName() {
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? user->pw_name : std::to_string(getuid());
}

}  // namespace millrace
