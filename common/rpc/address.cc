#include "common/rpc/address.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arpa/inet.h>

#include <algorithm>

#include "common/text/text.h"

namespace millrace {
namespace {

std::optional<in6_addr> AsIpv6(const std::string& host) {
  in6_addr address{};
  if (inet_pton(AF_INET6, host.c_str(), &address) != 1) return std::nullopt;
  return address;
}

bool IsNameOrIpv4(std::string_view host) {
  return !host.empty() && std::ranges::all_of(host, [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  });
}

}  // namespace

std::string Address::ToString() const {
  return IsIpv6() ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

bool Address::IsIpv4() const {
  in_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1;
}

bool Address::IsIpv6() const { return AsIpv6(host).has_value(); }

bool Address::IsLoopback() const {
  if (const auto ipv6 = AsIpv6(host)) {
    return IN6_IS_ADDR_LOOPBACK(&*ipv6) ||
           (IN6_IS_ADDR_V4MAPPED(&*ipv6) && ipv6->s6_addr[12] == IN_LOOPBACKNET);
  }
  return IsIpv4() ? host.starts_with("127.") : absl::EqualsIgnoreCase(host, "localhost");
}

bool Address::IsWildcard() const {
  const auto ipv6 = AsIpv6(host);
  return ipv6 ? IN6_IS_ADDR_UNSPECIFIED(&*ipv6) : host == "0.0.0.0";
}

absl::StatusOr<Address> ParseAddress(std::string_view text) {
  text = Trimmed(text);
  if (const size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    const auto port = ParseDecimal<uint16_t>(text.substr(colon + 1));
    std::string host(text.substr(0, colon));
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    if (bracketed) host = host.substr(1, host.size() - 2);
    if (port && (bracketed ? AsIpv6(host).has_value() : IsNameOrIpv4(host))) {
      return Address{host, *port};
    }
  }
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not HOST:PORT; write it as 127.0.0.1:7070 or [::1]:7070", text));
}

}  // namespace millrace
