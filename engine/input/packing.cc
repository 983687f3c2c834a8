#include "engine/input/packing.h"

#include <algorithm>
#include <string>

#include "common/text/ascii.h"
#include "engine/failure.h"

namespace millrace {
namespace {

using namespace std::string_view_literals;

// Tar comes first, since it starts with a file's name, which may be anything. A zip needs its
// suffix, since workbooks and documents are zips too.
constexpr Packing kPackings[] = {
    {Packing::kTar, ".tar", "ustar\0"sv, 257},
    {Packing::kTar, {}, "ustar  \0"sv, 257},
    {Packing::kCoder, ".gz", "\x1F\x8B\x08", 0, mr::Compression::kGzip},
    {Packing::kCoder, ".tgz", {}, 0, mr::Compression::kGzip},
    {Packing::kCoder, ".zst", "\x28\xB5\x2F\xFD", 0, mr::Compression::kZstd},
    {Packing::kCoder, ".zstd", "\x50\x2A\x4D\x18", 0, mr::Compression::kZstd},
    {Packing::kCoder, ".bz2", "1AY&SY", 4, mr::Compression::kBzip2},
    {Packing::kCoder, ".deflate", {}, 0, mr::Compression::kDeflate},
    {Packing::kFilter, ".xz", "\xFD\x37zXZ\0"sv},
    {Packing::kFilter, ".lzma"},
    {Packing::kFilter, {}, "LZIP\x01"},
    {Packing::kFilter, {}, "\x04\x22\x4D\x18"},  // The lz4 command's frames.
    {Packing::kFilter, {}, "\x02\x21\x4C\x18"},  // Those of lz4 -l.
    {Packing::kFilter, ".Z", "\x1F\x9D"},
    {Packing::kHadoopLz4, ".lz4"},
    {Packing::kHadoopSnappy, ".snappy"},
    {Packing::kZip, ".zip"},
};

}  // namespace

std::span<const Packing> AllPackings() { return kPackings; }

std::string_view SuffixOf(mr::Compression compression) {
  if (compression == mr::Compression::kNone) return "";
  return std::ranges::find(kPackings, compression, &Packing::compression)->suffix;
}

const Packing* PackingOf(std::string_view name, std::string_view head, bool as_text) {
  const auto by_suffix = std::ranges::find_if(kPackings, [&](const Packing& packing) {
    return !packing.suffix.empty() && HasSuffix(name, packing.suffix);
  });
  const bool has_suffix = by_suffix != std::end(kPackings);
  // The lz4 command and Hadoop give one suffix to different formats.
  if (has_suffix && by_suffix->kind != Packing::kHadoopLz4) return by_suffix;
  for (const Packing& packing : kPackings) {
    const bool has_magic = !packing.magic.empty() && head.size() > packing.magic_offset &&
                           head.substr(packing.magic_offset).starts_with(packing.magic);
    if (has_magic && (has_suffix || !as_text)) return &packing;
  }
  return has_suffix ? by_suffix : nullptr;
}

std::string_view EncodingOf(std::string_view head, std::string_view chosen, bool as_text) {
  if (as_text) return chosen;
  if (head.starts_with("\xEF\xBB\xBF")) return "";
  if (head.starts_with("\xFF\xFE\0\0"sv) || head.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) return "UTF-16";
  return chosen;
}

void FailDamagedArchive(std::string_view name, std::string_view how) {
  FailJob(std::string("the archive ")
              .append(name)
              .append(" is ")
              .append(how)
              .append("; fetch or compress it again, or leave it out"));
}

}  // namespace millrace
