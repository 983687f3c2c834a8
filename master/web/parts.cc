#include "master/web/parts.h"

#include <algorithm>

#include "common/coder.h"
#include "common/limits.h"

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

absl::StatusOr<PartHead> ReadPartHead(const Path& path) {
  const std::unique_ptr<Coder> unpacker = UnpackerFor(path);
  const size_t most_bytes = unpacker == nullptr ? kHeadBytes : kPackedHeadBytes;
  ASSIGN_OR_RETURN(FileHead stored, Storage::Of(path).ReadHead(path, most_bytes));
  std::string& text = stored.bytes;
  if (unpacker != nullptr && !text.empty()) {
    std::string packed = std::exchange(text, std::string(kHeadBytes, '\0'));
    if (!Unpack(*unpacker, packed, text)) {
      return absl::DataLossError(fmt::format("cannot unpack {}: it is damaged", path.native()));
    }
  }
  PartHead head;
  head.file_bytes = stored.file_bytes;
  TakeRows(text, head);
  return head;
}

}  // namespace millrace
