#include "master/web/site.h"

#include <thread>

#include "common/log.h"
#include "common/sha256.h"
#include "common/system/module.h"
#include "common/text/json.h"
#include "master/web/api.h"
#include "master/web/assets.h"
#include "master/web/metrics.h"
#include "master/web/module/module.h"

namespace millrace {
namespace {

constexpr std::string_view kApiPrefix = "/api/";
constexpr const char* kPlainText = "text/plain; charset=utf-8";
constexpr const char* kJson = "application/json";

// The page may load only its own files, may not be framed, and may not turn a string into markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

absl::StatusOr<const WebModule*> LoadWebModule() {
  ASSIGN_OR_RETURN(const void* const module, LoadModule("mr-web.so", kWebModuleSymbol));
  return static_cast<const WebModule*>(module);
}

// What a browser holds in place of the token. It cannot run code, and does not give the token away.
std::string PageKey(const std::string& token) {
  Sha256 hash;
  hash.Add("Millrace page key\n");
  hash.Add(token);
  return hash.Finish().substr(0, 32);
}

int HttpStatusOf(const absl::Status& error) {
  if (absl::IsInvalidArgument(error)) return 400;
  if (absl::IsUnauthenticated(error)) return 401;
  if (absl::IsNotFound(error)) return 404;
  return absl::IsFailedPrecondition(error) ? 409 : 500;
}

HttpResponse ServeAsset(const std::string& path) {
  const std::string name = path.size() <= 1 ? "index.html" : path.substr(1);
  const std::string_view content = FindAsset(name);
  if (content.empty()) return {404, kPlainText, "there is no such page\n"};
  const std::string type = name.ends_with(".js")    ? "text/javascript"
                           : name.ends_with(".css") ? "text/css"
                           : name.ends_with(".svg") ? "image/svg+xml"
                                                    : "text/html";
  return {200, type + "; charset=utf-8", std::string(content)};
}

struct Router {
  HttpResponse operator()(const HttpRequest& request) const {
    if (request.path.starts_with(kApiPrefix)) return ServeApi(request);
    if (request.method != "GET") return {405, kPlainText, "only GET is allowed here\n"};
    if (request.path == "/metrics") {
      return {200, "text/plain; version=0.0.4", module.format_metrics(CollectMetrics(master))};
    }
    if (request.path != "/healthz") return ServeAsset(request.path);
    master.ReadTotals();  // So that a master whose scheduler is stuck does not answer.
    return {200, kPlainText, "ok\n"};
  }

  HttpResponse ServeApi(const HttpRequest& request) const {
    const absl::StatusOr<std::string> json =
        Admits(request)
            ? AnswerApi(master, request.path.substr(kApiPrefix.size()), request)
            : absl::UnauthenticatedError("not signed in; open the address that mrctl ui prints");
    if (json.ok()) return {200, kJson, *json};
    return {HttpStatusOf(json.status()), kJson,
            JsonObject({{"error", JsonString(Printable(Message(json.status())))}})};
  }

  // Only this header counts. A browser never adds it unasked, as it would a cookie, and lets no
  // other site send it, so another site can neither read nor cancel.
  bool Admits(const HttpRequest& request) const {
    return TokensMatch(request.authorization, "Bearer " + page_key) ||
           TokensMatch(request.authorization, "Bearer " + token);
  }

  Master& master;
  const WebModule& module;
  std::string token;
  std::string page_key;
};

}  // namespace

absl::StatusOr<Site> Site::Open(Master& master, const SiteOptions& options,
                                const Credentials& credentials) {
  ASSIGN_OR_RETURN(const WebModule* const module, LoadWebModule());
  Site site;
  site.page_.set_key(PageKey(credentials.token));
  site.page_.set_tls(!credentials.tls_cert.empty());
  site.server_ = module->make_server(
      {.tls_cert = credentials.tls_cert,
       .tls_key = credentials.tls_key,
       .headers = {{"Cache-Control", "no-store"},
                   {"Content-Security-Policy", kContentPolicy},
                   {"Referrer-Policy", "no-referrer"},
                   {"X-Content-Type-Options", "nosniff"}},
       .respond = Router{master, *module, credentials.token, site.page_.key()}});
  if (site.server_ == nullptr) {
    return absl::FailedPreconditionError(
        "--tls-key does not fit --tls-cert, or one of them is not plain PEM");
  }

  const auto& [host, port] = options.listen;
  site.bound_ = {host, site.server_->Bind(host, port)};
  if (site.bound_.port == 0 && options.may_move) site.bound_.port = site.server_->Bind(host, 0);
  if (site.bound_.port == 0) {
    return absl::UnavailableError(
        fmt::format("cannot listen on {}: the port is in use, or the address is not this "
                    "machine's; give another --http",
                    options.listen.ToString()));
  }
  site.page_.set_advertised(!options.advertised.host.empty());
  site.page_.set_address((site.page_.advertised() ? options.advertised : site.bound_).ToString());
  return site;
}

void Site::Start() const {
  LogInfo("serving the web page on {}; mrctl ui prints an address that signs in",
          bound_.ToString());
  std::thread([server = server_] {
    server->Serve();
    LogError("the web page is no longer served, as its socket failed; restart the master");
  }).detach();
}

}  // namespace millrace
