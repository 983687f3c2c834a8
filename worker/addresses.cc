#include "worker/addresses.h"

#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "common/system/fd.h"

namespace millrace {
namespace {

// Connecting a datagram socket only picks its route.
std::optional<std::string> SourceHostFor(const addrinfo& target) {
  const UniqueFd probe(socket(target.ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_storage storage = {};
  auto* const source = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host;
  if (connect(probe.get(), target.ai_addr, target.ai_addrlen) != 0 ||
      getsockname(probe.get(), source, &size) != 0 ||
      getnameinfo(source, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) != 0) {
    return std::nullopt;
  }
  return host.data();
}

}  // namespace

absl::StatusOr<std::string> LocalHostToward(const Address& peer) {
  addrinfo hints = {};
  hints.ai_socktype = SOCK_DGRAM;
  addrinfo* found = nullptr;
  const std::string port = std::to_string(peer.port);
  if (const int error = getaddrinfo(peer.host.c_str(), port.c_str(), &hints, &found)) {
    return absl::UnavailableError(
        fmt::format("cannot look up {}: {}", peer.host, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* target = found; target != nullptr; target = target->ai_next) {
      if (target->ai_family != family) continue;
      if (std::optional<std::string> host = SourceHostFor(*target)) return *std::move(host);
    }
  }
  return absl::UnavailableError("this machine has no route to " + peer.host);
}

absl::StatusOr<WorkerAddresses> ChooseAddresses(
    WorkerAddresses given, const std::function<absl::StatusOr<std::string>()>& find_own_host) {
  auto& [listen, advertise] = given;
  if (advertise.IsWildcard()) {
    return absl::InvalidArgumentError(fmt::format(
        "--advertise {} names no machine; give the address at which other workers reach this one",
        advertise.ToString()));
  }
  ASSIGN_OR_RETURN(const std::string own_host, find_own_host());
  if (listen.host.empty()) listen = {own_host, advertise.port};
  if (advertise.host.empty()) advertise.host = listen.IsWildcard() ? own_host : listen.host;
  if (advertise.IsLoopback() && !Address{own_host}.IsLoopback()) {
    return absl::InvalidArgumentError(fmt::format(
        "the master is remote, so other workers could not reach this one at {}; leave out "
        "--listen and --advertise, or give them an address such as {}",
        advertise.host, own_host));
  }
  return given;
}

}  // namespace millrace
