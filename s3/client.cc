#include "s3/client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include <algorithm>

#include "common/parallel.h"
#include "common/text/s3_url.h"
#include "common/text/text.h"

namespace millrace::s3 {
namespace {

constexpr char kWriterHeader[] = "x-amz-meta-millrace-writer";
constexpr char kHeaderTime[] = "%a, %d %b %Y %H:%M:%S GMT";

absl::Time TimeOf(const char* format, const std::string& text) {
  absl::Time time;
  return absl::ParseTime(format, text, &time, nullptr) ? time : absl::Now();
}

// Servers differ in where they put quotes around one.
std::string Unquoted(const std::string& etag) { return absl::StrReplaceAll(etag, {{"\"", ""}}); }

std::vector<std::string> WriterHeaders(const std::string& writer) {
  if (writer.empty()) return {};
  return {fmt::format("{}: {}", kWriterHeader, writer)};
}

absl::Status Malformed(const Request& request, std::string_view what) {
  return absl::FailedPreconditionError(
      fmt::format("cannot {}: the server's answer {}; check AWS_ENDPOINT_URL, and any proxy",
                  request.action, what));
}

absl::Status IgnoreNotFound(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

// XML cannot hold every character, so listings are asked to escape their keys, as a form does.
std::string KeyIn(const XmlElement& page, const XmlElement& entry, std::string_view field) {
  std::string text = TextOf(entry, field);
  if (TextOf(page, "EncodingType") != "url") return text;
  std::string key;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      key += static_cast<char>(std::stoi(text.substr(i + 1, 2), nullptr, 16));
      i += 2;
    } else {
      key += text[i] == '+' ? ' ' : text[i];
    }
  }
  return key;
}

Request ListingRequest(std::string_view what, const std::string& prefix, const char* xml_root) {
  return {.action = fmt::format("list {}{}", what, prefix),
          .method = "GET",
          .url = WithKey(prefix, ""),
          .query = {{"encoding-type", "url"}, {"prefix", std::string(KeyOf(prefix))}},
          .xml_root = xml_root};
}

// `advance` sets the query for the page after the one that it is given.
absl::Status ForEachPage(Request& request, const Patience& patience,
                         const std::function<absl::Status(const Response&)>& take,
                         const std::function<void(const XmlElement&)>& advance) {
  while (true) {
    ASSIGN_OR_RETURN(const Response page, Call(request, patience));
    RETURN_IF_ERROR(take(page));
    if (TextOf(page.xml, "IsTruncated") != "true") return absl::OkStatus();
    const auto asked = request.query;
    advance(page.xml);
    if (request.query == asked) return Malformed(request, "does not lead to the next page");
  }
}

}  // namespace

absl::StatusOr<Object> Client::Head(const std::string& url) const {
  const Request request = {"examine " + url, "HEAD", url};
  ASSIGN_OR_RETURN(const Response response, Call(request, patience_));
  const auto size = ParseDecimal<uint64_t>(response.Header("content-length"));
  if (!size) return Malformed(request, "has no size");
  return Object{.url = url,
                .size = *size,
                .etag = Unquoted(response.Header("etag")),
                .modified = TimeOf(kHeaderTime, response.Header("last-modified")),
                .writer = response.Header(kWriterHeader)};
}

absl::StatusOr<std::optional<Object>> Client::Find(const std::string& url) const {
  absl::StatusOr<Object> object = Head(url);
  if (object.ok()) return *std::move(object);
  RETURN_IF_ERROR(IgnoreNotFound(object.status()));
  return std::nullopt;
}

absl::StatusOr<std::vector<Object>> Client::List(const std::string& prefix, Depth depth,
                                                 const Filter& keeps) const {
  Request request = ListingRequest("", prefix, "ListBucketResult");
  request.query["list-type"] = "2";
  if (depth == Depth::kOneLevel) request.query["delimiter"] = "/";
  std::vector<Object> objects;
  const auto take = [&](const Response& page) -> absl::Status {
    const absl::Time now = TimeOf(kHeaderTime, page.Header("date"));
    for (const XmlElement& entry : page.xml.children) {
      const bool is_folder = entry.name == "CommonPrefixes";
      if (!is_folder && entry.name != "Contents") continue;
      Object object = {WithKey(prefix, KeyIn(page.xml, entry, is_folder ? "Prefix" : "Key"))};
      // A server that keeps keys as files may take a//b for a/b.
      if (!KeyOf(object.url).starts_with(KeyOf(prefix))) continue;
      if (!is_folder) {
        const auto size = ParseDecimal<uint64_t>(TextOf(entry, "Size"));
        if (!size) return Malformed(request, "has no size for " + object.url);
        object.size = *size;
        object.etag = Unquoted(TextOf(entry, "ETag"));
        object.modified = TimeOf(absl::RFC3339_full, TextOf(entry, "LastModified"));
        object.age = now - object.modified;
      }
      ASSIGN_OR_RETURN(const bool is_kept, keeps ? keeps(object) : true);
      if (is_kept) objects.push_back(std::move(object));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(ForEachPage(request, patience_, take, [&](const XmlElement& page) {
    request.query["continuation-token"] = TextOf(page, "NextContinuationToken");
  }));
  // Not every server lists in byte order, or each key once.
  std::ranges::stable_sort(objects, {}, &Object::url);
  const auto repeats = std::ranges::unique(objects, {}, &Object::url);
  objects.erase(repeats.begin(), repeats.end());
  return objects;
}

absl::Status Client::Read(const Object& pinned, uint64_t offset, std::span<char> into) const {
  if (into.empty()) return absl::OkStatus();
  const std::string range = fmt::format("{}-{}", offset, offset + into.size() - 1);
  const Request request = {
      .action = "read " + pinned.url,
      .method = "GET",
      .url = pinned.url,
      .headers = {"Range: bytes=" + range, fmt::format("If-Match: \"{}\"", Printable(pinned.etag))},
      .into = into};
  ASSIGN_OR_RETURN(const Response response, Call(request, patience_));
  // In case something on the way has dropped the condition.
  if (Unquoted(response.Header("etag")) != pinned.etag) {
    return absl::NotFoundError(pinned.url + " has been replaced");
  }
  const bool is_range =
      response.Header("content-range") == fmt::format("bytes {}/{}", range, pinned.size);
  if (response.http.filled == into.size() && (is_range || into.size() == pinned.size)) {
    return absl::OkStatus();
  }
  return Malformed(request, "is not the range that was asked for");
}

absl::StatusOr<std::string> Client::ReadAll(const std::string& url) const {
  ASSIGN_OR_RETURN(Response response, Call({"read " + url, "GET", url}, patience_));
  return std::move(response.http.body);
}

absl::Status Client::Put(const std::string& url, std::string_view bytes,
                         const std::string& writer) const {
  return Call({"write " + url, "PUT", url, {}, WriterHeaders(writer), BodyOf(bytes)}, patience_)
      .status();
}

// One call for each: DeleteObjects is missing from some servers, and cannot name every key.
absl::Status Client::Remove(const std::vector<std::string>& urls) const {
  return ForEachAtOnce(urls.size(), kCallsAtOnce, [&](size_t i) {
    return IgnoreNotFound(Call({"remove " + urls[i], "DELETE", urls[i]}, patience_).status());
  });
}

absl::Status Client::RemoveAll(const std::string& prefix) const {
  ASSIGN_OR_RETURN(const std::vector<Object> objects, List(prefix));
  std::vector<std::string> urls;
  for (const Object& object : objects) urls.push_back(object.url);
  return Remove(urls);
}

absl::StatusOr<Upload> Client::BeginUpload(const std::string& url, const std::string& writer,
                                           bool& may_have_twins) const {
  const Request request = {.action = "write " + url,
                           .method = "POST",
                           .url = url,
                           .query = {{"uploads", ""}},
                           .headers = WriterHeaders(writer),
                           .xml_root = "InitiateMultipartUploadResult"};
  ASSIGN_OR_RETURN(const Response response, Call(request, patience_));
  may_have_twins = response.was_repeated;
  Upload upload = {url, TextOf(response.xml, "UploadId")};
  if (upload.id.empty()) return Malformed(request, "names no upload");
  return upload;
}

absl::StatusOr<std::string> Client::SendPart(const Upload& upload, size_t number,
                                             const Body& body) const {
  const Request request = {
      .action = "write " + upload.url,
      .method = "PUT",
      .url = upload.url,
      .query = {{"partNumber", std::to_string(number)}, {"uploadId", upload.id}},
      .body = body};
  ASSIGN_OR_RETURN(const Response response, Call(request, patience_));
  if (response.Header("etag").empty()) return Malformed(request, "has no ETag");
  return Unquoted(response.Header("etag"));
}

absl::Status Client::CheckUpload(const Upload& upload) const {
  const Request request = {.action = "find what was uploaded for " + upload.url,
                           .method = "GET",
                           .url = upload.url,
                           .query = {{"max-parts", "1"}, {"uploadId", upload.id}},
                           .xml_root = "ListPartsResult"};
  ASSIGN_OR_RETURN(const Response response, Call(request, patience_));
  // SeaweedFS lists no parts, and gives no error.
  if (std::ranges::count(response.xml.children, "Part", &XmlElement::name) != 0)
    return absl::OkStatus();
  return absl::NotFoundError("the upload of " + upload.url + " has no parts");
}

absl::Status Client::CompleteUpload(const Upload& upload,
                                    const std::vector<std::string>& part_etags,
                                    const std::string& writer) const {
  std::string xml = "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">";
  for (size_t i = 0; i < part_etags.size(); ++i) {
    xml += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>\"{}\"</ETag></Part>", i + 1,
                       absl::StrReplaceAll(part_etags[i], {{"&", "&amp;"}, {"<", "&lt;"}}));
  }
  xml += "</CompleteMultipartUpload>";
  const absl::Status completed = Call({.action = "complete " + upload.url,
                                       .method = "POST",
                                       .url = upload.url,
                                       .query = {{"uploadId", upload.id}},
                                       .body = BodyOf(xml),
                                       .xml_root = "CompleteMultipartUploadResult"},
                                      patience_)
                                     .status();
  if (completed.ok()) return completed;
  // Some servers forget an upload once it is complete, and so refuse a repeat.
  const absl::StatusOr<Object> object = Head(upload.url);
  return object.ok() && object->writer == writer ? absl::OkStatus() : completed;
}

// A part that is on its way may outlast the abort, so AWS says to look, and to abort again.
absl::Status Client::AbortUploads(const std::vector<Upload>& uploads) const {
  constexpr int kMostAborts = 5;
  return ForEachAtOnce(uploads.size(), kCallsAtOnce, [&](size_t i) {
    const auto& [url, id] = uploads[i];
    absl::Status status;
    for (int aborts = 0; status.ok() && aborts < kMostAborts; ++aborts) {
      status = Call({"abort an upload of " + url, "DELETE", url, {{"uploadId", id}}}, patience_)
                   .status();
      if (status.ok()) status = CheckUpload(uploads[i]);
    }
    return IgnoreNotFound(status);
  });
}

absl::Status Client::AbortUploadsOf(const std::string& url) const {
  Request request = ListingRequest("the uploads of ", url, "ListMultipartUploadsResult");
  request.query["uploads"] = "";
  std::vector<Upload> uploads;
  const auto take = [&](const Response& page) {
    for (const XmlElement& entry : page.xml.children) {
      const std::string key = KeyIn(page.xml, entry, "Key");
      const bool is_wanted = url.ends_with('/') ? key.starts_with(KeyOf(url)) : key == KeyOf(url);
      if (entry.name == "Upload" && is_wanted) {
        uploads.push_back({WithKey(url, key), TextOf(entry, "UploadId")});
      }
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(ForEachPage(request, patience_, take, [&](const XmlElement& page) {
    request.query["key-marker"] = KeyIn(page, page, "NextKeyMarker");
    request.query["upload-id-marker"] = TextOf(page, "NextUploadIdMarker");
  }));
  return AbortUploads(uploads);
}

}  // namespace millrace::s3
