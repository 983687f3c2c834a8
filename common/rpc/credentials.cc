#include "common/rpc/credentials.h"

#include "common/system/files.h"

namespace millrace {
namespace {

// gRPC would report a wrong file only as a failure to connect or to listen.
absl::StatusOr<std::string> ReadPem(const std::string& file, std::string_view label) {
  if (file.empty()) return "";
  ASSIGN_OR_RETURN(std::string text, ReadFile(file));
  if (text.find(fmt::format("{}-----", label)) == std::string::npos) {
    return absl::InvalidArgumentError(fmt::format("{} holds no {} in PEM form", file, label));
  }
  return text;
}

}  // namespace

void CredentialFlags::AddClientFlags(Flags& flags) {
  flags.AddText("--token-file", "FILE", token_file,
                "The cluster's token (default: $MR_TOKEN, else this user's stored one)");
  flags.AddText("--tls-ca", "FILE", tls_ca_file, "Call with TLS, trusting these certificates")
      .Env("MR_TLS_CA");
}

void CredentialFlags::AddServerFlags(Flags& flags) {
  AddClientFlags(flags);
  flags.AddText("--tls-cert", "FILE", tls_cert_file, "Serve with TLS, showing this certificate")
      .Env("MR_TLS_CERT");
  flags.AddText("--tls-key", "FILE", tls_key_file, "The certificate's private key")
      .Env("MR_TLS_KEY");
}

absl::StatusOr<Credentials> CredentialFlags::Load(IfNoToken if_none) const {
  if (tls_cert_file.empty() != tls_key_file.empty()) {
    return absl::InvalidArgumentError("give both --tls-cert and --tls-key, or neither");
  }
  Credentials credentials;
  ASSIGN_OR_RETURN(credentials.tls_ca, ReadPem(tls_ca_file, "CERTIFICATE"));
  ASSIGN_OR_RETURN(credentials.tls_cert, ReadPem(tls_cert_file, "CERTIFICATE"));
  ASSIGN_OR_RETURN(credentials.tls_key, ReadPem(tls_key_file, "PRIVATE KEY"));
  ASSIGN_OR_RETURN(credentials.token, FindToken(token_file, if_none));
  return credentials;
}

}  // namespace millrace
