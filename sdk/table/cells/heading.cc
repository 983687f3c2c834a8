#include "sdk/table/cells/heading.h"

#include <numeric>

#include "common/text/utf8.h"
#include "sdk/table/cells/cursor.h"

namespace mr::internal {

std::string Fold(std::string_view text) {
  std::string folded;
  while (!text.empty()) {
    const auto [bytes, code] = millrace::TakeCharacter(text);
    if (bytes.size() != 2) {
      for (const char byte : bytes) folded += LowerAscii(byte);
      continue;
    }
    char32_t letter = code.value_or(0);
    if ((letter >= U'À' && letter <= U'Þ' && letter != U'×') ||
        (letter >= U'Α' && letter <= U'Ω') || (letter >= U'А' && letter <= U'Я')) {
      letter += 0x20;
    } else if (letter >= U'Ѐ' && letter <= U'Џ') {
      letter += 0x50;
    }
    folded += static_cast<char>(0xC0 | letter >> 6);
    folded += static_cast<char>(0x80 | (letter & 0x3F));
  }
  return folded;
}

Heading::Heading(std::string_view text) {
  const auto is_among = [](char32_t code, std::u32string_view codes) {
    return codes.find(code) != std::u32string_view::npos;
  };
  bool is_bracketed = false;
  for (char32_t before = 0; !text.empty();) {
    const auto [bytes, decoded] = millrace::TakeCharacter(text);
    const char32_t code = decoded.value_or(static_cast<unsigned char>(bytes[0]));
    is_bracketed = is_bracketed || is_among(code, U"([（【");
    const bool is_in_word = code < 0x80 ? IsLetter(bytes[0]) || IsDigit(bytes[0])
                                        : !is_among(code, U"（）【】\u00A0\u3000");
    const bool is_hump = code >= 'A' && code <= 'Z' && before >= 'a' && before <= 'z';
    const bool is_symbol = code == 0xB0 || code == 0xBA || (code >= 0x2100 && code <= 0x214F);
    if (is_in_word && (before == 0 || is_hump || is_symbol)) {
      words.emplace_back();
      unbracketed_words += is_bracketed ? 0 : 1;
    }
    if (is_in_word) words.back() += Fold(bytes);
    before = is_in_word ? code : 0;
  }
}

std::string Heading::Joined() const {
  return std::accumulate(words.begin(), words.end(), std::string());
}

std::string Heading::Without(const std::function<bool(std::string_view)>& is_unit) const {
  std::string joined;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool leads_unit = words[i] == "in" && i + 1 < words.size() && is_unit(words[i + 1]);
    if (!leads_unit && !is_unit(words[i])) joined += words[i];
  }
  return joined;
}

std::string Heading::Unbracketed() const {
  return std::accumulate(words.data(), words.data() + unbracketed_words, std::string());
}

bool Heading::Mentions(std::initializer_list<std::string_view> stems) const {
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      // Chinese and Japanese have no spaces between words.
      if (!millrace::IsAscii(stem)) return word.find(stem) != std::string::npos;
      return stem.size() >= 4 ? word.starts_with(stem) : word == stem;
    });
  });
}

}  // namespace mr::internal
