#include "master/web/parts.h"

#include <fcntl.h>

#include <algorithm>

#include "common/coder.h"
#include "common/limits.h"
#include "master/folders.h"
#include "master/output/guards.h"

namespace millrace {
namespace {

constexpr size_t kRowsShown = 10;
constexpr size_t kRowBytesShown = 400;
constexpr size_t kHeadBytes = 64 * kKiB;
constexpr size_t kPackedHeadBytes = kMiB;  // bzip2 gives nothing before a whole block of 900 kB.

std::unique_ptr<Coder> UnpackerFor(const Path& path) {
  const Path suffix = path.extension();
  if (suffix == ".gz") return MakeGzipCoder(/*packs=*/false);
  if (suffix == ".deflate") return MakeZlibCoder(/*packs=*/false);
  if (suffix == ".bz2") return MakeBzip2Coder(/*packs=*/false);
  return suffix == ".zst" ? MakeZstdCoder(/*packs=*/false) : nullptr;
}

// Fills `text` as far as the first member of `packed` goes, and shrinks it to that. Returns false
// if the data is damaged.
bool Unpack(Coder& unpacker, std::string_view packed, std::string& text) {
  std::span<char> room(text);
  const Coder::State state = unpacker.Step(packed, room, /*finish=*/false);
  text.resize(text.size() - room.size());
  return state == Coder::State::kMemberEnded || (state == Coder::State::kInMember && room.empty());
}

void TakeRows(std::string_view text, PartHead& head) {
  const bool text_is_cut = text.size() == kHeadBytes;
  while (!text.empty() && head.rows.size() < kRowsShown) {
    const size_t size = std::min(text.find('\n'), text.size());
    const bool is_cut = size > kRowBytesShown || (size == text.size() && text_is_cut);
    size_t kept = std::min(size, kRowBytesShown);
    // A cut does not go through a character.
    for (int i = 0; i < 3 && kept < size && (text[kept] & 0xC0) == 0x80; ++i) --kept;
    head.rows.push_back(std::string(text.substr(0, kept)) + (is_cut ? "…" : ""));
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  head.more = !text.empty() || text_is_cut;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListParts(const Path& output) {
  ASSIGN_OR_RETURN(const std::optional<FileInfo> folder, Inspect(output, Links::kKeep));
  if (!folder || !folder->is_folder()) {
    return absl::NotFoundError(fmt::format("the folder {} is no longer there", output.native()));
  }
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(output, error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code vanished;
    if (entry->is_symlink(vanished) || !entry->is_regular_file(vanished)) continue;
    std::string name = entry->path().lexically_relative(output);
    if (name != kSuccessFile) names.push_back(std::move(name));
  }
  if (error) return ErrnoError("list", output.native(), error.value());
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<PartHead> ReadPartHead(const Path& path) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  const std::unique_ptr<Coder> unpacker = UnpackerFor(path);
  std::string text(unpacker == nullptr ? kHeadBytes : kPackedHeadBytes, '\0');
  const ssize_t size = ReadFully(file.get(), text.data(), text.size());
  FileInfo info = {};
  if (size < 0 || fstat(file.get(), &info) != 0) return ErrnoError("read", path.native());
  text.resize(static_cast<size_t>(size));
  if (unpacker != nullptr && !text.empty()) {
    std::string packed = std::exchange(text, std::string(kHeadBytes, '\0'));
    if (!Unpack(*unpacker, packed, text)) {
      return absl::DataLossError(fmt::format("cannot unpack {}: it is damaged", path.native()));
    }
  }
  PartHead head;
  head.file_bytes = static_cast<uint64_t>(info.st_size);
  TakeRows(text, head);
  return head;
}

}  // namespace millrace
