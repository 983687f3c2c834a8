// RE2 cannot be told what a word is, so a line is tagged instead: each character is put between two
// underscores if it is part of a word, and between two spaces if not. The pattern is rewritten to
// take a tagged character wherever it took a plain one. RE2's \b then sees only the tags.
#include "jobs/text/line_pattern.h"

#include "common/text/utf8.h"

namespace millrace {
namespace {

// What matches one tagged character that `atom` matches. Between the tags of a word \w is any
// character and \W is none, and between the others it is the other way round.
std::string TaggedAtom(const std::string& atom) {
  const auto with_every = [&](char every) {
    std::string text;
    for (size_t i = 0; i < atom.size(); ++i) {
      text += atom[i];
      if (atom[i] != '\\') continue;
      const char escaped = atom[++i];
      const bool is_word_class = escaped == 'w' || escaped == 'W';
      text += !is_word_class ? std::string(1, escaped) : escaped == every ? "p{Any}" : "P{Any}";
    }
    return text;
  };
  return "(?:_" + with_every('w') + "_| " + with_every('W') + " )";
}

// REQUIRES: RE2 accepts the pattern.
std::string TaggedPattern(re2::StringPiece pattern) {
  // Groups, flags, repetitions and assertions, none of which takes a character.
  const RE2 structure(R"((\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|\{\d+(?:,\d*)?\}|\\[bBAz]|[()|^$*+?]))");
  const RE2 quotation(R"((?s)\\Q(.*?)(?:\\E|$))");
  const RE2 atom(R"((?s)(\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\])"
                 R"(|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\.|.))");
  // A match may start only at a character's first tag.
  std::string tagged = R"(\A(?s:...)*?(?:)";
  for (std::string token; !pattern.empty();) {
    if (RE2::Consume(&pattern, structure, &token)) {
      tagged += token;
    } else if (RE2::Consume(&pattern, quotation, &token)) {
      for (std::string_view text = token; !text.empty();) {
        tagged += TaggedAtom(RE2::QuoteMeta(std::string(TakeCharacter(text).bytes)));
      }
    } else if (RE2::Consume(&pattern, atom, &token)) {
      tagged += TaggedAtom(token);
    } else {
      break;
    }
  }
  return tagged + ")";
}

}  // namespace

LinePattern::LinePattern(const std::string& pattern) : plain_(pattern, RE2::Quiet) {
  if (!plain_.ok() || !RE2::PartialMatch(pattern, R"(\\[bBwW])")) return;
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(options.max_mem() * 4);
  tagged_.emplace(TaggedPattern(pattern), options);
}

bool LinePattern::IsFoundIn(std::string_view line) {
  if (!tagged_ || IsAscii(line)) {
    if (RE2::PartialMatch({line.data(), line.size()}, plain_)) return true;
    if (IsUtf8(line)) return false;
  }
  copy_.clear();
  while (!line.empty()) {
    const auto [bytes, code] = TakeCharacter(line);
    const std::string_view tag = !tagged_ ? "" : code && IsWordCharacter(*code, bytes) ? "_" : " ";
    copy_.append(tag).append(code ? bytes : "\uFFFD").append(tag);
  }
  return RE2::PartialMatch(copy_, tagged_ ? *tagged_ : plain_);
}

bool LinePattern::IsWordCharacter(char32_t code, std::string_view bytes) {
  const auto [entry, is_new] = is_word_character_.try_emplace(code);
  if (!is_new) return entry->second;
  if (!word_character_) word_character_.emplace(R"([\pL\pM\pN_])");
  return entry->second = RE2::FullMatch({bytes.data(), bytes.size()}, *word_character_);
}

}  // namespace millrace
