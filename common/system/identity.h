// What this machine and our user are called.
#pragma once

#include <string>

namespace millrace {

std::string HostName();

// The user's number, if it has no name here.
std::string UserName();

}  // namespace millrace
