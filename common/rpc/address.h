#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/status.h"

namespace millrace {

struct Address {
  std::string host;  // A name or a numeric address, without brackets.
  uint16_t port = 0;

  std::string ToString() const;  // As ParseAddress reads it.
  bool IsIpv4() const;
  bool IsIpv6() const;
  bool IsLoopback() const;  // 127.x.x.x, ::1 or localhost. Other names are not looked up.
  bool IsWildcard() const;  // 0.0.0.0 or ::.

  bool operator==(const Address&) const = default;
};

// `HOST:PORT` or `[IPV6]:PORT`.
absl::StatusOr<Address> ParseAddress(std::string_view text);

// Where the three programs meet when none is told otherwise.
inline Address DefaultMasterAddress() { return {"127.0.0.1", 7070}; }

}  // namespace millrace
