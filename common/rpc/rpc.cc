#include "common/rpc/rpc.h"

#include <absl/base/internal/sysinfo.h>
#include <grpc/support/log.h>
#include <grpcpp/grpcpp.h>

#include <cstdlib>
#include <mutex>
#include <thread>

#include "common/limits.h"
#include "common/log.h"

namespace millrace {
namespace {

constexpr const char* kTokenHeader = "authorization";
constexpr int kPingPeriodMs = 10'000;
constexpr int kPingTimeoutMs = 20'000;

// Arguments of both channels and servers.
constexpr std::pair<const char*, int> kSharedArguments[] = {
    {GRPC_ARG_KEEPALIVE_TIME_MS, kPingPeriodMs},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs},
    {GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1},
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
    {GRPC_ARG_ENABLE_CHANNELZ, 0},
    {GRPC_ARG_TCP_MAX_READ_CHUNK_SIZE, 128 * kKiB},  // Even an idle connection keeps one.
};

// gRPC's default resolver, c-ares, reads only /etc/hosts and DNS. getaddrinfo also finds the names
// of LDAP, mDNS and the rest of nsswitch.conf. Only this variable chooses between them, and it is
// set before main because setenv is unsafe once there are threads.
[[maybe_unused]] const bool kUsesGetaddrinfo = setenv("GRPC_DNS_RESOLVER", "native", 0) == 0;

// Never undone, so that dropping the last channel does not wait for gRPC's threads to end.
void InitGrpc() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Its failures reach us as statuses too. GRPC_VERBOSITY brings its own log back.
    if (std::getenv("GRPC_VERBOSITY") == nullptr) {
      gpr_set_log_function([](gpr_log_func_args* entry) { LogDebug("gRPC: {}", entry->message); });
    }
    // The first time that one of gRPC's locks is contended, Abseil times the processor's clock by
    // sleeping for 3 to 255 ms. Done now and aside, that holds up no call.
    std::thread(absl::base_internal::NominalCPUFrequency).detach();
    grpc_init();
  });
}

// Numeric addresses bypass the resolver, which is slow to start.
std::string Target(const Address& address) {
  const char* scheme = address.IsIpv4() ? "ipv4:" : address.IsIpv6() ? "ipv6:" : "dns:///";
  return scheme + address.ToString();
}

std::shared_ptr<grpc::ChannelCredentials> ChannelSecurity(const Credentials& credentials) {
  if (credentials.tls_ca.empty()) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions options;
  options.pem_root_certs = credentials.tls_ca;
  return grpc::SslCredentials(options);
}

std::shared_ptr<grpc::ServerCredentials> ServerSecurity(const Credentials& credentials) {
  if (credentials.tls_cert.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({credentials.tls_key, credentials.tls_cert});
  return grpc::SslServerCredentials(options);
}

absl::Status ListenError(const Address& listen, const Credentials& credentials) {
  return absl::UnavailableError(
      fmt::format("cannot listen on {}: the port is in use, or the address is not this machine's{}",
                  listen.ToString(),
                  credentials.tls_cert.empty() ? "" : ", or --tls-key does not fit --tls-cert"));
}

}  // namespace

std::shared_ptr<grpc::Channel> MakeChannel(const Address& address, const Credentials& credentials) {
  InitGrpc();
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : kSharedArguments) arguments.SetInt(name, value);
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // Else $http_proxy diverts even loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);     // Callers retry, knowing what may be repeated.
  return grpc::CreateCustomChannel(Target(address), ChannelSecurity(credentials), arguments);
}

absl::StatusOr<RpcServer> StartServer(const Address& listen, const Credentials& credentials,
                                      const std::vector<grpc::Service*>& services) {
  InitGrpc();
  grpc::ServerBuilder builder;
  for (const auto& [name, value] : kSharedArguments) builder.AddChannelArgument(name, value);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kPingPeriodMs / 2);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Else two servers share one port.
  for (grpc::Service* service : services) builder.RegisterService(service);
  int port = 0;
  builder.AddListeningPort(listen.ToString(), ServerSecurity(credentials), &port);

  RpcServer started = {builder.BuildAndStart(), listen};
  if (started.server == nullptr || port == 0) return ListenError(listen, credentials);
  started.address.port = static_cast<uint16_t>(port);
  if (!listen.IsLoopback() && credentials.tls_cert.empty()) {
    LogWarning(
        "listening on {} without TLS: whoever can watch the network can read the token and the "
        "data; give --tls-cert and --tls-key",
        started.address.ToString());
  }
  return started;
}

void AddToken(grpc::ClientContext& context, const Credentials& credentials) {
  context.AddMetadata(kTokenHeader, "Bearer " + credentials.token);
}

absl::Status CheckToken(const grpc::ServerContext& context, const Credentials& credentials) {
  constexpr std::string_view kScheme = "Bearer ";
  const auto header = context.client_metadata().find(kTokenHeader);
  if (header != context.client_metadata().end()) {
    const std::string_view value(header->second.data(), header->second.size());
    if (value.starts_with(kScheme) &&
        TokensMatch(value.substr(kScheme.size()), credentials.token)) {
      return absl::OkStatus();
    }
  }
  return absl::UnauthenticatedError("wrong token; give the cluster's in MR_TOKEN or --token-file");
}

grpc::Status ToGrpc(const absl::Status& status) {
  // Headers may take 8 KiB, and a byte takes up to three there.
  constexpr size_t kKeptAtEachEnd = 1000;
  std::string message = Message(status);
  if (message.size() > 2 * kKeptAtEachEnd) {
    message.replace(kKeptAtEachEnd, message.size() - 2 * kKeptAtEachEnd, "...");
  }
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace millrace
