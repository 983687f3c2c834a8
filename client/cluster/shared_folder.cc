#include "client/cluster/shared_folder.h"

#include <algorithm>
#include <cstdlib>

#include "common/rpc/token.h"
#include "common/text/s3_url.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

std::optional<SharedFolder> ReadSharedFolder(const Path& folder) {
  const Path path_file = folder / ".millrace/path";
  const Path token_file = folder / ".millrace/token";
  std::error_code error;
  if (!fs::is_regular_file(path_file, error) || !fs::is_regular_file(token_file, error)) return {};
  const Path here = fs::canonical(folder, error);
  const absl::StatusOr<std::string> there = ReadFile(path_file);
  const absl::StatusOr<std::string> token = FindToken(token_file, IfNoToken::kFail);
  if (error || !there.ok() || !there->starts_with('/') || !token.ok()) return {};
  return SharedFolder{here, there->substr(0, there->find('\n')), *token};
}

bool Holds(const SharedFolder& folder, const Path& path) {
  const Path relative = path.lexically_relative(folder.here);
  return !relative.empty() && *relative.begin() != "..";
}

Path AsSeenThere(const SharedFolder& folder, const Path& path) {
  return path == folder.here ? folder.there : folder.there / path.lexically_relative(folder.here);
}

// `path` without links, or `refusal` with the reason if that is not in the folder.
absl::StatusOr<Path> ResolveWithin(const SharedFolder& folder, const Path& path,
                                   std::string_view role, absl::StatusCode refusal) {
  std::error_code error;
  const Path resolved = fs::weakly_canonical(path, error);
  if (error)
    return absl::Status(refusal, Message(ErrnoError("find", path.native(), error.value())));
  if (Holds(folder, resolved)) return resolved.has_filename() ? resolved : resolved.parent_path();
  return absl::Status(
      refusal, fmt::format("the cluster cannot see the {} {}: it runs in containers that share "
                           "only {}; keep the {} in there, or share another folder with MR_DATA",
                           role, resolved.native(), folder.here.native(), role));
}

absl::StatusOr<Path> ResolveInput(const SharedFolder& folder, const Path& path) {
  constexpr auto kRefusal = absl::StatusCode::kNotFound;
  ASSIGN_OR_RETURN(const Path resolved, ResolveWithin(folder, path, "input", kRefusal));
  // Jobs see their files' names, so a link in the folder keeps its own.
  const absl::StatusOr<Path> parent = ResolveWithin(folder, path.parent_path(), "input", kRefusal);
  std::error_code error;
  return parent.ok() && fs::is_symlink(path, error) ? *parent / path.filename() : resolved;
}

}  // namespace

std::optional<SharedFolder> FindSharedFolder() {
  const char* named = std::getenv("MR_DATA");
  if (named != nullptr && *named != '\0') return ReadSharedFolder(named);
  std::error_code error;
  for (Path folder = fs::current_path(error); !error; folder = folder.parent_path()) {
    if (auto found = ReadSharedFolder(folder)) return found;
    if (auto found = ReadSharedFolder(folder / "data")) return found;
    if (!folder.has_relative_path()) break;
  }
  return std::nullopt;
}

absl::Status Relocate(const SharedFolder& folder, JobPackage& package) {
  proto::Submission& submission = package.submission;
  // Inputs stay relative, because the name of the working folder is never read as a glob.
  const Path working_dir = submission.working_dir();
  const Path base = Holds(folder, working_dir) ? working_dir : folder.here;
  for (int i = 0; i < submission.inputs_size(); ++i) {
    if (std::ranges::count(package.pipes, i) + std::ranges::count(package.kept_inputs, i) != 0) {
      continue;
    }
    std::string& input = *submission.mutable_inputs(i);
    if (input.empty() || input.find("://") != std::string::npos) continue;  // For the master.
    ASSIGN_OR_RETURN(const Path resolved, ResolveInput(folder, working_dir / input));
    input = resolved.lexically_relative(base);
  }
  submission.set_working_dir(AsSeenThere(folder, base));
  const std::string& typed_output = submission.settings().output();
  if (typed_output.empty() || IsS3Url(typed_output)) return absl::OkStatus();

  ASSIGN_OR_RETURN(const Path output, ResolveWithin(folder, typed_output, "output",
                                                    absl::StatusCode::kFailedPrecondition));
  submission.mutable_settings()->set_output(AsSeenThere(folder, output));
  return absl::OkStatus();
}

}  // namespace millrace
