#include "sdk/rows/json_scanner.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "mr/internal/quick_split.h"

namespace mr::internal {
namespace {

MR_INLINE inline bool IsJsonBlank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

MR_INLINE inline const char* SkipJsonBlanks(const char* at) {
  while (IsJsonBlank(*at)) ++at;
  return at;
}

// Null if there is none.
MR_INLINE inline const char* TakeJsonDigits(const JsonMarks& marks, const char* at) {
  const char* const end = marks.SkipDigits(at);
  return end != at ? end : nullptr;
}

MR_INLINE inline const char* TakeJsonNumber(const JsonMarks& marks, const char* at) {
  at += *at == '-';
  const char* const start = at;
  at = TakeJsonDigits(marks, at);
  if (at == nullptr || ((*start == '0') & (at != start + 1))) return nullptr;
  if (*at == '.') at = TakeJsonDigits(marks, at + 1);
  if (at == nullptr || (*at | 0x20) != 'e') return at;
  return TakeJsonDigits(marks, at + (at[1] == '-' || at[1] == '+' ? 2 : 1));
}

// The number that four hexadecimal digits spell, or a negative one.
MR_INLINE inline int ReadFourHexDigits(const char* at) {
  static constexpr auto kDigits = [] {
    std::array<int16_t, 256> digits = {};
    digits.fill(-1);
    for (int16_t i = 0; i < 16; ++i) {
      digits[static_cast<unsigned char>("0123456789abcdef"[i])] = i;
      digits[static_cast<unsigned char>("0123456789ABCDEF"[i])] = i;
    }
    return digits;
  }();
  const auto digit = [at](int i) -> int { return kDigits[static_cast<unsigned char>(at[i])]; };
  return digit(0) << 12 | digit(1) << 8 | digit(2) << 4 | digit(3);
}

// Takes the escape whose backslash is at `at`. Null if it is malformed, or is half of a pair.
MR_INLINE inline const char* TakeJsonEscape(const char* at, int& code) {
  static constexpr auto kMeanings = [] {
    std::array<unsigned char, 256> meanings = {};
    for (int i = 0; i < 8; ++i)
      meanings[static_cast<unsigned char>("\"\\/bfnrt"[i])] = "\"\\/\b\f\n\r\t"[i];
    return meanings;
  }();
  if (at[1] != 'u') {
    code = kMeanings[static_cast<unsigned char>(at[1])];
    return code != 0 ? at + 2 : nullptr;
  }
  code = ReadFourHexDigits(at + 2);
  if (code < 0xD800 || code > 0xDFFF) return code >= 0 ? at + 6 : nullptr;
  const int low = ReadFourHexDigits(at + 8);
  if (code >= 0xDC00 || at[6] != '\\' || at[7] != 'u' || low < 0xDC00 || low > 0xDFFF)
    return nullptr;
  code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
  return at + 12;
}

char* WriteCodePoint(char* to, int code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *to++ = static_cast<char>(more == 0 ? code : 0xFF80 >> more | code >> 6 * more);
  for (int i = more - 1; i >= 0; --i) *to++ = static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  return to;
}

}  // namespace

MR_INLINE inline bool JsonScanner::Fill(int column, const Cell& cell) {
  if (column < 0) return true;
  if (cells_[column].text.data() != nullptr) return false;
  cells_[column] = {{cell.text.data(), cell.text.size()}, cell.type};
  return true;
}

// REQUIRES: `text` is the inside of a sound string of this line.
std::string_view JsonScanner::Unescape(std::string_view text) {
  // No string grows, so this is room for all the line's, and a cell never moves.
  const size_t room = static_cast<size_t>(last_ - first_) + kSlack;
  if (unescaped_.size() < room) unescaped_.resize(room);
  char* const start = unescaped_.data() + unescaped_bytes_;
  char* to = start;
  for (const char* at = text.begin(); at != text.end();) {
    if (int code = 0; *at == '\\') {
      at = TakeJsonEscape(at, code);
      to = WriteCodePoint(to, code);
      continue;
    }
    const auto bytes = Load<Bytes16>(at);
    std::memcpy(to, &bytes, sizeof bytes);
    const int plain = std::countr_zero(MaskOf((bytes == '\\') | (bytes == '"')) | 1 << 16);
    at += plain;
    to += plain;
  }
  unescaped_bytes_ += static_cast<size_t>(to - start);
  return {start, to};
}

// `at` is the string's first stop.
[[gnu::noinline]] const char* JsonScanner::SkipEscapes(const char* at) const {
  while (*at == '\\') {
    int code = 0;
    if ((at = TakeJsonEscape(at, code)) == nullptr) return nullptr;
    if (*at != '\\') at = marks_.FindStringStop(at);
  }
  return *at == '"' ? at : nullptr;
}

template <bool kIsWanted>
MR_INLINE inline const char* JsonScanner::TakeString(const char* at, std::string_view& text) {
  const char* end = marks_.FindStringStop(++at);
  text = {at, end};
  if (*end != '"') [[unlikely]] {
    if ((end = SkipEscapes(end)) == nullptr) return nullptr;
    if (kIsWanted) text = Unescape({at, end});
  }
  return end + 1;
}

// REQUIRES: `at` is within the line, and not at a blank. So is the end, but it may be at one.
template <bool kIsWanted>
MR_INLINE inline const char* JsonScanner::TakeValue(const char* at, const JsonPath* path, int depth,
                                                    Cell& cell) {
  const auto is_word = [](const char* text, const char* word)
                           MR_INLINE { return Load<uint32_t>(text) == Load<uint32_t>(word); };
  const char* end = nullptr;
  if (*at == '"') return TakeString<kIsWanted>(at, cell.text);
  if (*at <= '9') {
    end = TakeJsonNumber(marks_, at);
  } else if (*at == '{' || *at == '[') {
    if (depth == kMaxJsonDepth) return nullptr;
    end = *at == '{' ? TakeObject(at, path, depth + 1) : TakeArray(at, path, depth + 1);
    if (end == last_ + 1) return nullptr;
  } else if (is_word(at, "null")) {
    cell = {{at, at}, Cell::kNull};
    return at + 4;
  } else if (is_word(at, "true")) {
    end = at + 4;
  } else if (*at == 'f' && is_word(at + 1, "alse")) {
    end = at + 5;
  }
  if (end != nullptr) cell = {{at, end}, Cell::kJson};
  return end;
}

MR_INLINE inline const char* JsonScanner::TakeNewKey(const char* at, const JsonPath* parent,
                                                     Key& key) {
  const char* const start = at;
  key.size = 0;
  if (*at != '"' && *(at = SkipJsonBlanks(at)) != '"') return nullptr;
  std::string_view name;
  at = TakeString<true>(at, name);
  if (at == nullptr) return nullptr;
  if (*at != ':' && *(at = SkipJsonBlanks(at)) != ':') return nullptr;
  if (*++at <= ' ') at = SkipJsonBlanks(at);

  bool is_inexact = false;
  key.parent = parent;
  key.path = parent != nullptr ? parent->FindChild(name, is_inexact) : nullptr;
  key.column = key.path != nullptr ? key.path->column : -1;
  key.top_column = -1;
  if (paths_.wants_top_fields() && parent == &paths_.root()) {
    if ((key.top_column = paths_.FindTopField(name)) < 0) return nullptr;
  }
  if (const auto size = static_cast<size_t>(at - start); size <= Key::kMostBytes) {
    std::memcpy(key.text, start, Key::kMostBytes);
    key.size = static_cast<uint32_t>(size);
    key.bits = ~uint32_t{0} >> (Key::kMostBytes - size);
  }
  return at;
}

const char* JsonScanner::TakeObject(const char* at, const JsonPath* path, int depth) {
  if (*++at != '"') {
    if (const char* const next = SkipJsonBlanks(at); *next == '}') return next + 1;
  }
  for (;; ++at) {
    Key& key = keys_[key_count_++ % kKnownKeys];
    const uint64_t same = MaskOf(Load<Bytes16>(at) == Load<Bytes16>(key.text)) |
                          MaskOf(Load<Bytes16>(at + 16) == Load<Bytes16>(key.text + 16)) << 16;
    if ((~same & key.bits) == 0 && key.parent == path && key.size != 0) [[likely]] {
      if ((at += key.size) > last_) return nullptr;
      if (*at <= ' ') [[unlikely]]
        at = SkipJsonBlanks(at);
    } else if ((at = TakeNewKey(at, path, key)) == nullptr) {
      return nullptr;
    }

    // The keys within the value may overwrite this one.
    const int column = key.column, top_column = key.top_column;
    if (Cell cell; (column & top_column) < 0) {
      if ((at = TakeValue<false>(at, key.path, depth, cell)) == nullptr) return nullptr;
    } else {
      at = TakeValue<true>(at, key.path, depth, cell);
      if (at == nullptr || !Fill(column, cell) || !Fill(top_column, cell)) return nullptr;
    }
    if (*at == ',') continue;
    if (*at == '}') return at + 1;
    if (*(at = SkipJsonBlanks(at)) != ',') return *at == '}' ? at + 1 : nullptr;
  }
}

const char* JsonScanner::TakeArray(const char* at, const JsonPath* path, int depth) {
  if (*++at <= ' ') at = SkipJsonBlanks(at);
  if (*at == ']') return at + 1;
  for (size_t index = 0;; ++index) {
    const JsonPath* const element = path != nullptr ? path->FindElement(index) : nullptr;
    if (Cell cell; element == nullptr || element->column < 0) {
      if ((at = TakeValue<false>(at, element, depth, cell)) == nullptr) return nullptr;
    } else {
      at = TakeValue<true>(at, element, depth, cell);
      if (at == nullptr || !Fill(element->column, cell)) return nullptr;
    }
    if (*at == ']') return at + 1;
    if (*at != ',' && *(at = SkipJsonBlanks(at)) != ',') return *at == ']' ? at + 1 : nullptr;
    if (*++at <= ' ') at = SkipJsonBlanks(at);
  }
}

bool JsonScanner::Scan(std::string_view line, Cell* cells) {
  if (!line.starts_with('{') || !line.ends_with('}') || !marks_.Mark(line)) return false;
  std::fill_n(cells, columns_, Cell{{}, Cell::kNull});
  first_ = &line.front();
  last_ = &line.back();
  cells_ = cells;
  key_count_ = unescaped_bytes_ = 0;
  return TakeObject(first_, &paths_.root(), 1) == last_ + 1;
}

}  // namespace mr::internal
