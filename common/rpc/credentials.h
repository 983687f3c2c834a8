// What a program needs to be let into its cluster, and the flags that say where that is kept.
#pragma once

#include <string>

#include "common/flags.h"
#include "common/rpc/token.h"
#include "common/status.h"

namespace millrace {

struct Credentials {
  std::string token;
  // These hold PEM text, or nothing.
  std::string tls_ca;    // Whom to trust. With it, calls use TLS.
  std::string tls_cert;  // With it and its key, the server speaks only TLS.
  std::string tls_key;
};

// Must stay in place from the Add call until Flags::Parse.
struct CredentialFlags {
  void AddClientFlags(Flags& flags);  // --token-file and --tls-ca.
  void AddServerFlags(Flags& flags);  // Those, and --tls-cert and --tls-key.

  absl::StatusOr<Credentials> Load(IfNoToken if_none) const;

  std::string token_file;
  std::string tls_ca_file;
  std::string tls_cert_file;
  std::string tls_key_file;
};

}  // namespace millrace
