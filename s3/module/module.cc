#include "s3/module/module.h"

#include <curl/curl.h>
#include <openssl/x509.h>
#include <simdjson.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <mutex>
#include <pugixml.hpp>

namespace millrace::s3 {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kStallSeconds = 30;
constexpr long kBufferBytes = 128 << 10;
constexpr size_t kMaxBodyBytes = 16 << 20;  // Several times a listing of the longest keys.
constexpr size_t kMostIdleConnections = 64;
constexpr int kXmlLevels = 3;

// One request under way.
struct Transfer {
  const HttpRequest& request;
  CURL* easy;
  HttpResponse response = {};
  uint64_t sent = 0;
};

size_t TakeBody(char* bytes, size_t, size_t size, void* state) {
  auto& [request, easy, response, sent] = *static_cast<Transfer*>(state);
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &response.status);
  if (request.into.empty() || response.status / 100 != 2) {
    response.body.append(bytes, size);
    return response.body.size() <= kMaxBodyBytes ? size : 0;
  }
  if (size > request.into.size() - response.filled) return 0;
  std::copy_n(bytes, size, request.into.data() + response.filled);
  response.filled += size;
  return size;
}

size_t GiveBody(char* into, size_t, size_t room, void* state) {
  Transfer& transfer = *static_cast<Transfer*>(state);
  const Body& body = transfer.request.body;
  const size_t size = std::min<uint64_t>(room, body.size - transfer.sent);
  if (size != 0 && !body.read(transfer.sent, {into, size})) return CURL_READFUNC_ABORT;
  transfer.sent += size;
  return size;
}

int CountSending(void* state, char*, char*, int, int) {
  ++static_cast<Transfer*>(state)->response.sendings;
  return CURL_PREREQFUNC_OK;
}

int RewindBody(void* state, curl_off_t offset, int) {
  static_cast<Transfer*>(state)->sent = offset;
  return CURL_SEEKFUNC_OK;
}

HttpResponse::Fault FaultOf(CURLcode code) {
  switch (code) {
    case CURLE_OK:
      return HttpResponse::Fault::kNone;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return HttpResponse::Fault::kCertificate;
    case CURLE_ABORTED_BY_CALLBACK:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_WRITE_ERROR:
      return HttpResponse::Fault::kLasting;
    default:
      return HttpResponse::Fault::kPassing;
  }
}

// The handles that hold one connection. Only a multi handle can be woken to stop at once.
class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  ~Connection() {
    curl_easy_cleanup(easy_);
    curl_multi_cleanup(multi_);
  }

  HttpResponse Send(const HttpRequest& request, const std::stop_token& stop) {
    Transfer transfer = {request, easy_};
    char cause[CURL_ERROR_SIZE] = "";
    curl_slist* headers = nullptr;
    for (const std::string& line : request.headers) {
      headers = curl_slist_append(headers, line.c_str());
    }
    Set(CURLOPT_ERRORBUFFER, cause);
    Set(CURLOPT_HTTPHEADER, headers);
    SetConnection(request);
    SetTransfer(transfer);

    const CURLcode code = Perform(stop);
    HttpResponse& response = transfer.response;
    response.fault = FaultOf(code);
    response.cause = code == CURLE_WRITE_ERROR ? "its answer is too long"
                     : cause[0] != '\0'        ? cause
                                               : curl_easy_strerror(code);
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &response.status);
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(easy_, CURLH_HEADER, -1, header)) != nullptr;) {
      std::string name = header->name;
      for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
      response.headers[name] = header->value;
    }
    curl_easy_reset(easy_);
    curl_slist_free_all(headers);
    return std::move(response);
  }

 private:
  void Set(CURLoption option, auto value) { curl_easy_setopt(easy_, option, value); }

  void SetConnection(const HttpRequest& request) {
    Set(CURLOPT_URL, request.url.c_str());
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    Set(CURLOPT_USERAGENT, "millrace");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    Set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
    Set(CURLOPT_BUFFERSIZE, kBufferBytes);
    // The system's folder is read one certificate at a time. Its bundle would be parsed whole for
    // each connection.
    const bool has_bundle = !request.ca_bundle.empty();
    Set(CURLOPT_CAINFO, has_bundle ? request.ca_bundle.c_str() : nullptr);
    Set(CURLOPT_CAPATH, has_bundle ? nullptr : X509_get_default_cert_dir());
    if (request.key_id.empty()) return;
    Set(CURLOPT_AWS_SIGV4, ("aws:amz:" + request.region + ":s3").c_str());
    Set(CURLOPT_USERNAME, request.key_id.c_str());
    Set(CURLOPT_PASSWORD, request.secret.c_str());
  }

  void SetTransfer(Transfer& transfer) {
    const HttpRequest& request = transfer.request;
    Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    Set(CURLOPT_PREREQFUNCTION, CountSending);
    Set(CURLOPT_PREREQDATA, &transfer);
    Set(CURLOPT_WRITEFUNCTION, TakeBody);
    Set(CURLOPT_WRITEDATA, &transfer);
    if (request.method == "HEAD") Set(CURLOPT_NOBODY, 1L);
    if (request.method != "PUT" && request.method != "POST") return;
    Set(CURLOPT_UPLOAD, 1L);
    Set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.body.size));
    Set(CURLOPT_READFUNCTION, GiveBody);
    Set(CURLOPT_READDATA, &transfer);
    Set(CURLOPT_SEEKFUNCTION, RewindBody);
    Set(CURLOPT_SEEKDATA, &transfer);
  }

  CURLcode Perform(const std::stop_token& stop) {
    constexpr int kPollMs = 1000;
    const std::stop_callback on_stop(stop, [this] { curl_multi_wakeup(multi_); });
    curl_multi_add_handle(multi_, easy_);
    int running = 0;
    while (curl_multi_perform(multi_, &running) == CURLM_OK && running != 0 &&
           !stop.stop_requested()) {
      curl_multi_poll(multi_, nullptr, 0, kPollMs, nullptr);
    }
    int unread = 0;
    const CURLMsg* const end = curl_multi_info_read(multi_, &unread);
    const CURLcode code = end != nullptr ? end->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi_, easy_);
    return code;
  }

  CURLM* const multi_ = curl_multi_init();
  CURL* const easy_ = curl_easy_init();
};

struct IdleConnections {
  IdleConnections() { curl_global_init(CURL_GLOBAL_DEFAULT); }

  std::mutex mutex;
  std::vector<std::unique_ptr<Connection>> all;
};

HttpResponse Send(const HttpRequest& request, const std::stop_token& stop) {
  static IdleConnections& idle = *new IdleConnections;  // Threads may use it as the process ends.
  std::unique_ptr<Connection> connection;
  if (const std::lock_guard lock(idle.mutex); !idle.all.empty()) {
    connection = std::move(idle.all.back());
    idle.all.pop_back();
  }
  if (connection == nullptr) connection = std::make_unique<Connection>();
  HttpResponse response = connection->Send(request, stop);
  const std::lock_guard lock(idle.mutex);
  if (idle.all.size() < kMostIdleConnections) idle.all.push_back(std::move(connection));
  return response;
}

XmlElement CopyOf(const pugi::xml_node& node, int levels) {
  XmlElement element = {node.name(), node.child_value(), {}};
  for (const pugi::xml_node& child : node.children()) {
    if (levels > 1 && child.type() == pugi::node_element) {
      element.children.push_back(CopyOf(child, levels - 1));
    }
  }
  return element;
}

std::optional<XmlElement> ParseXml(std::string_view text) {
  pugi::xml_document document;
  // A key may be all blanks.
  if (!document.load_buffer(text.data(), text.size(),
                            pugi::parse_default | pugi::parse_ws_pcdata_single)) {
    return std::nullopt;
  }
  return CopyOf(document.document_element(), kXmlLevels);
}

std::map<std::string, std::string> ParseJson(std::string_view text) {
  std::map<std::string, std::string> members;
  simdjson::dom::parser parser;
  simdjson::dom::object object;
  if (parser.parse(text.data(), text.size()).get(object) != simdjson::SUCCESS) return members;
  for (const auto [name, value] : object) {
    if (value.is_null()) continue;
    members.emplace(name, value.is_string() ? std::string(value) : simdjson::minify(value));
  }
  return members;
}

}  // namespace

extern "C" const S3Module millrace_s3_module = {Send, ParseXml, ParseJson};

}  // namespace millrace::s3
