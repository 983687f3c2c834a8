#include "common/rpc/token.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <cstdlib>

#include "common/sha256.h"
#include "common/system/files.h"
#include "common/system/random.h"
#include "common/text/text.h"

namespace millrace {
namespace {

constexpr size_t kMaxTokenBytes = 1024;

// It travels as an HTTP/2 header, and must never be quoted in an error.
absl::StatusOr<std::string> CleanToken(std::string_view text, std::string_view source) {
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  if (text.starts_with(kBom)) text.remove_prefix(kBom.size());
  text = Trimmed(text);
  const bool printable = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  if (text.empty() || text.size() > kMaxTokenBytes || !printable) {
    return absl::InvalidArgumentError(
        fmt::format("the token in {} must be one line of 1 to {} printable ASCII characters",
                    source, kMaxTokenBytes));
  }
  return std::string(text);
}

absl::StatusOr<std::string> ReadToken(const Path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  return CleanToken(text, file.native());
}

// Unlike a rename, a link replaces nothing, so masters that start together agree on one token.
absl::Status StoreNewToken(const Path& file) {
  RETURN_IF_ERROR(MakeFolders(file.parent_path(), 0700));
  const Path draft = file.native() + "." + RandomHex(16);
  RETURN_IF_ERROR(PublishFile(draft, NewToken() + "\n", 0600));
  const int error = link(draft.c_str(), file.c_str()) == 0 ? 0 : errno;
  unlink(draft.c_str());
  if (error != 0 && error != EEXIST) return ErrnoError("make", file.native(), error);
  return SyncPath(file.parent_path());
}

std::string Digest(std::string_view text) {
  Sha256 hash;
  hash.Add(text);
  return hash.Finish();
}

}  // namespace

absl::StatusOr<std::string> FindToken(const std::string& token_file, IfNoToken if_none) {
  if (!token_file.empty()) return ReadToken(token_file);
  const char* variable = std::getenv(kTokenVariable);
  if (variable != nullptr && *variable != '\0') return CleanToken(variable, kTokenVariable);

  ASSIGN_OR_RETURN(const Path folder, UserStateFolder());
  const Path stored = folder / "token";
  absl::StatusOr<std::string> token = ReadToken(stored);
  if (!absl::IsNotFound(token.status())) return token;
  if (if_none == IfNoToken::kLeaveEmpty) return "";
  if (if_none == IfNoToken::kFail) {
    return absl::NotFoundError(
        fmt::format("no token: set MR_TOKEN, give --token-file, or start mr-master, which makes {}",
                    stored.native()));
  }
  RETURN_IF_ERROR(StoreNewToken(stored));
  return ReadToken(stored);
}

std::string NewToken() { return RandomHex(64); }

bool TokensMatch(std::string_view offered, std::string_view wanted) {
  // Digests have one length, so the token's stays secret too.
  const std::string a = Digest(offered);
  const std::string b = Digest(wanted);
  return !wanted.empty() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace millrace
