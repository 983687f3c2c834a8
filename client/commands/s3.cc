// The command through which `hadoop fs` reaches S3. client/hadoop/command is its only caller, so it
// is not listed, and may change in any release.
//
//   mrctl s3 find URL         Prints the object as a line of JSON, if there is one.
//   mrctl s3 list URL         The same for what starts with URL, where a subfolder is one entry.
//   mrctl s3 read URL         To standard output.
//   mrctl s3 write URL        From standard input.
//   mrctl s3 remove URL
//   mrctl s3 remove-all URL   All that starts with it.
#include "client/commands/commands.h"
#include "client/process/interrupt.h"
#include "client/report/console.h"
#include "common/limits.h"
#include "common/text/json.h"
#include "common/text/s3_url.h"
#include "s3/transfer.h"

namespace millrace {
namespace {

void PrintObject(const s3::Object& object) {
  PrintResult(JsonObject({{"url", JsonString(object.url)},
                          {"size", std::to_string(object.size)},
                          {"modified", std::to_string(absl::ToUnixSeconds(object.modified))}}));
}

// An interrupt must not end the process, or its upload would stay.
absl::Status WriteStandardInput(const s3::Client& client, const std::string& url) {
  const std::stop_source stop = CatchInterrupts();
  std::string block(256 * kKiB, '\0');
  return s3::WriteWhole(client, url, [&]() -> absl::StatusOr<std::optional<std::string_view>> {
    const ssize_t size = ReadFully(STDIN_FILENO, block.data(), block.size());
    if (size < 0) return ErrnoError("read", "standard input");
    if (stop.stop_requested()) return absl::CancelledError("interrupted");
    if (size == 0) return std::nullopt;
    return std::string_view(block.data(), size);
  });
}

absl::Status PerformS3Action(const std::string& action, const std::string& url) {
  const s3::Client client({.doubts_address = true});
  if (action == "find") {
    ASSIGN_OR_RETURN(const std::optional<s3::Object> object, client.Find(url));
    if (object) PrintObject(*object);
    return absl::OkStatus();
  }
  if (action == "list") {
    ASSIGN_OR_RETURN(const std::vector<s3::Object> objects, client.List(url, s3::Depth::kOneLevel));
    for (const s3::Object& object : objects) PrintObject(object);
    return absl::OkStatus();
  }
  if (action == "read") {
    return s3::ReadWhole(client, url, [](std::string_view bytes) {
      return WriteAll(STDOUT_FILENO, bytes) ? absl::OkStatus()
                                            : ErrnoError("write to", "standard output");
    });
  }
  if (action == "write") return WriteStandardInput(client, url);
  if (action == "remove") return client.Remove({url});
  if (action == "remove-all") return client.RemoveAll(url);
  return absl::InvalidArgumentError("there is no such action");
}

}  // namespace

int S3Command(const Arguments& arguments) {
  if (arguments.size() != 2 || !IsS3Url(arguments[1])) {
    return Refuse(absl::InvalidArgumentError("mrctl s3 is for the hadoop command; use hadoop fs"));
  }
  const absl::Status status = PerformS3Action(arguments[0], arguments[1]);
  return status.ok() ? kExitSucceeded : Refuse(status);
}

}  // namespace millrace
