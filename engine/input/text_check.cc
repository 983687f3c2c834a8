#include "engine/input/text_check.h"

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <optional>

#include "common/text/ascii.h"
#include "common/text/utf8.h"
#include "engine/failure.h"

namespace millrace {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kRepack = "unpack it, or compress it with gzip, bzip2 or zstd";
constexpr std::string_view kUnpack = "unpack it";
constexpr std::string_view kExport = "export it as CSV or as lines of text";

struct Format {
  std::string_view name;
  std::string_view remedy;
  std::string_view magic = {};
  std::string_view suffix = {};  // For a format that starts with no fixed bytes.
};

// All the formats that are known and cannot be read.
constexpr Format kUnreadableFormats[] = {
    {"zlib data", "give it a name that ends in .deflate, or unpack it", "\x78\x01"},
    {"zlib data", "give it a name that ends in .deflate, or unpack it", "\x78\x5E"},
    {"zlib data", "give it a name that ends in .deflate, or unpack it", "\x78\x9C"},
    {"zlib data", "give it a name that ends in .deflate, or unpack it", "\x78\xDA"},
    {"lzma data", "give it a name that ends in .lzma, or unpack it", "\x5D\0\0"sv},
    {"LZO data", kRepack, "\x89LZO\0"sv, ".lzo"},
    {"LZO data", kRepack, {}, ".lzo_deflate"},
    {"Snappy data", kRepack, "\xFF\x06\0\0sNaPpY"sv},
    {"Snappy data", kRepack, "\x82SNAPPY\0"sv},
    {"Brotli data", kRepack, {}, ".br"},
    {"a 7z archive", kUnpack, "7z\xBC\xAF\x27\x1C"},
    {"a RAR archive", kUnpack, "Rar!\x1A\x07"},
    {"a workbook (.xlsx, .ods) or a zip archive",
     "save the sheet as CSV, or save a zip of tables under a name that ends in .zip", "PK\x03\x04"},
    {"a workbook (.xls)", "save the sheet as CSV", "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"},
    {"a Parquet file",
     "read it in Python with millrace.read_rows, as docs/python.md shows, or export it as CSV",
     "PAR1\x15"},
    {"an Avro file", kExport, "Obj\x01"},
    {"an ORC file", kExport, "ORC"},
    {"an Arrow file", kExport, "ARROW1\0"sv},
    {"a Hadoop sequence file", kExport, "SEQ\x06"},
    {"an SQLite database", kExport, "SQLite format 3\0"sv},
    {"a PDF file", kExport, "%PDF-"},
};

// Not white space, nor the bell, backspace and escape of a terminal's log.
bool IsOddControl(unsigned char byte) {
  return byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\x1B');
}

// What a head holds that text seldom does.
struct Oddities {
  Oddities(std::string_view head, std::string_view delimiter) : is_utf8(StartsAsUtf8(head)) {
    for (size_t at = 0; at < head.size(); ++at) {
      const auto byte = static_cast<unsigned char>(head[at]);
      if (!IsOddControl(byte) || delimiter.find(head[at]) != std::string_view::npos) continue;
      zeros += byte == 0;
      // A crash leaves a stretch of zeros in a log, so a stretch counts once.
      controls += at == 0 || head[at - 1] != head[at];
      // Hive's separators count as one kind, and so do ASCII's own.
      kinds.set(byte >= 0x1C ? 0x1C : byte >= 1 && byte <= 3 ? 1 : byte);
    }
  }

  bool any() const { return !is_utf8 || controls != 0; }

  bool is_utf8;
  size_t zeros = 0;
  size_t controls = 0;
  std::bitset<32> kinds;
};

bool Matches(const Format& format, std::string_view path, std::string_view head,
             const Oddities& oddities) {
  if (!format.suffix.empty() && HasSuffix(path, format.suffix)) return true;
  if (format.magic.empty() || !head.starts_with(format.magic)) return false;
  // Text can start with "ORC" or "x^" too, so such a short magic needs binary bytes to go with it.
  const bool is_weak = format.magic.size() <= 3 && IsAscii(format.magic);
  return !is_weak || oddities.zeros != 0 || (oddities.controls != 0 && !oddities.is_utf8);
}

uint32_t UnitAt(std::string_view head, size_t at, size_t size, bool big_endian) {
  uint32_t unit = 0;
  for (size_t i = 0; i < size; ++i) {
    unit = unit << 8 | static_cast<unsigned char>(head[at + (big_endian ? i : size - 1 - i)]);
  }
  return unit;
}

bool IsUtf32(std::string_view head, bool big_endian) {
  for (size_t at = 0; at + 4 <= head.size(); at += 4) {
    if (UnitAt(head, at, 4, big_endian) - 1 >= 0x10FFFF) return false;
  }
  return head.size() >= 4;
}

// Most characters of an alphabet have a high byte that is a control. Those of Chinese and Japanese
// do not, but there too the line feeds are whole units.
bool IsUtf16(std::string_view head, bool big_endian, const Oddities& oddities) {
  size_t alphabetic = 0, line_feeds = 0, blank = 0;
  for (size_t at = 0; at + 2 <= head.size(); at += 2) {
    const uint32_t unit = UnitAt(head, at, 2, big_endian), high = unit >> 8;
    blank += unit == 0;
    line_feeds += unit == '\n';
    alphabetic += unit != 0 && (high == 0 || (high >= 4 && high <= 6) || high == 0x0E);
  }
  if (head.size() < 4 || head.size() % 2 != 0 || blank * 64 > head.size()) return false;
  if (alphabetic * 4 > head.size()) return true;
  const bool only_zeros_are_odd = oddities.is_utf8 && oddities.kinds == 1;
  const auto newline_bytes = static_cast<size_t>(std::ranges::count(head, '\n'));
  return !only_zeros_are_odd && line_feeds != 0 && line_feeds * 3 > newline_bytes;
}

// A tenth of random bytes are odd controls, and of every kind. Text has few, or a few kinds.
bool IsBinary(std::string_view head, const Oddities& oddities) {
  if (oddities.zeros == head.size()) return head.size() > 1;
  return (oddities.zeros != 0 || !oddities.is_utf8) && oddities.kinds.count() >= 3 &&
         oddities.controls * 32 >= head.size() - oddities.zeros;
}

std::optional<std::string> WhatElse(std::string_view path, std::string_view head,
                                    const Oddities& oddities) {
  for (const Format& format : kUnreadableFormats) {
    if (Matches(format, path, head, oddities)) {
      return std::string(format.name).append("; ").append(format.remedy);
    }
  }
  const auto without_bom = [](const std::string& name, bool big_endian) {
    return name + " text with no BOM; give --encoding " + name + (big_endian ? "BE" : "LE");
  };
  if (oddities.controls == 0) return std::nullopt;
  for (const bool big_endian : {false, true}) {
    if (IsUtf32(head, big_endian)) return without_bom("UTF-32", big_endian);
  }
  for (const bool big_endian : {false, true}) {
    if (IsUtf16(head, big_endian, oddities)) return without_bom("UTF-16", big_endian);
  }
  if (IsBinary(head, oddities)) return "not text; unpack it, convert it or leave it out";
  return std::nullopt;
}

}  // namespace

void CheckIsText(const std::string& path, std::string_view head, std::string_view delimiter) {
  const Oddities oddities(head, delimiter);
  if (!oddities.any()) return;
  if (const std::optional<std::string> what = WhatElse(path, head, oddities)) {
    FailJob(path + " is " + *what + ". To read its bytes as they are, give --as-text");
  }
}

}  // namespace millrace
