// RE2 gives a pattern's atoms, which are strings in lower case, and says whether a text could match
// given which of them it has in any letter case.
#include "jobs/text/pattern_literals.h"

#include <re2/filtered_re2.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "common/text/utf8.h"

namespace millrace {
namespace {

// RE2's work on atoms, and the choice among them, grow as the square of their number.
constexpr size_t kMostPatternBytes = 4096;
constexpr size_t kMostAtoms = 256;

void AppendCharacter(std::string& text, char32_t code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? code : 0xFF80 >> more | code >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

// The characters that RE2 takes for this one when it ignores letter case, itself among them.
std::vector<std::string> CasesOf(const Character& character) {
  const std::string own(character.bytes);
  if (own.size() == 1) {
    if (own == "k") return {"k", "K", "\u212A"};
    if (own == "s") return {"s", "S", "\u017F"};
    if (own >= "a" && own <= "z") return {own, std::string(1, static_cast<char>(own[0] - 32))};
    return {own};
  }
  // RE2 does not publish its table, so it is asked about each character between its two bounds.
  const RE2 any_case("(?i)" + own, RE2::Quiet);
  std::string least, most;
  if (!any_case.PossibleMatchRange(&least, &most, 8)) least = most = "";
  const auto code_of = [](std::string_view bound, char32_t otherwise) {
    return bound.empty() ? otherwise : TakeCharacter(bound).code.value_or(otherwise);
  };
  std::string between;
  for (char32_t code = code_of(least, 0), last = code_of(most, 0x10FFFF); code <= last; ++code) {
    AppendCharacter(between, code);
  }
  std::vector<std::string> cases;
  for (re2::StringPiece rest = between, found;
       any_case.Match(rest, 0, rest.size(), RE2::UNANCHORED, &found, 1);) {
    cases.emplace_back(found.data(), found.size());
    rest.remove_prefix(static_cast<size_t>(found.data() + found.size() - rest.data()));
  }
  return cases;
}

// Nothing if an atom can be matched by bytes that are not UTF-8.
std::optional<std::vector<Literal>> InAnyCase(const std::vector<std::string_view>& atoms) {
  std::map<std::string_view, std::vector<std::string>> known_cases;
  // A case of another size would shift the bytes after it. Such cases are rare, as the Kelvin sign
  // is, so each is a literal by itself.
  std::set<std::string> odd_cases;
  std::vector<Literal> literals;
  for (std::string_view atom : atoms) {
    Literal& literal = literals.emplace_back();
    while (!atom.empty()) {
      const Character character = TakeCharacter(atom);
      if (character.code.value_or(0xFFFD) == 0xFFFD) return std::nullopt;
      const auto [entry, is_new] = known_cases.try_emplace(character.bytes);
      if (is_new) entry->second = CasesOf(character);
      const size_t start = literal.size();
      literal.resize(start + character.bytes.size());
      for (const std::string& each : entry->second) {
        if (each.size() != character.bytes.size()) {
          odd_cases.insert(each);
          continue;
        }
        for (size_t i = 0; i < each.size(); ++i) literal[start + i] += each[i];
      }
    }
  }
  for (const std::string& each : odd_cases) {
    Literal& literal = literals.emplace_back();
    for (const char byte : each) literal.emplace_back(1, byte);
  }
  return literals;
}

// The atoms' indexes, from the least telling: the commonest in the sample, and then the shortest.
std::vector<int> RankAtoms(const std::vector<std::string>& atoms, std::string_view sample) {
  std::string lower(sample);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c;
  std::vector<std::pair<int, size_t>> worth;
  for (const std::string& atom : atoms) {
    int count = 0;
    for (size_t at = 0; (at = lower.find(atom, at)) != lower.npos; at += atom.size()) ++count;
    worth.emplace_back(-count, atom.size());
  }
  std::vector<int> ranked(atoms.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::sort(ranked, {}, [&](int atom) { return worth[atom]; });
  return ranked;
}

}  // namespace

std::optional<std::vector<Literal>> RequiredLiterals(const std::string& pattern,
                                                     std::string_view sample) {
  const auto has = [&](std::string_view part) { return pattern.find(part) != pattern.npos; };
  // To RE2, a class such as [^\Wa-z] lacks the other scripts' letters that LinePattern gives it.
  // And not every release of RE2 knows the atoms of \C.
  if (pattern.size() > kMostPatternBytes || (has("[^") && has("\\W")) || has("\\C"))
    return std::nullopt;

  re2::FilteredRE2 filter(/*min_atom_len=*/1);
  if (int id = 0; filter.Add(pattern, RE2::Quiet, &id) != RE2::NoError) return std::nullopt;
  std::vector<std::string> atoms;
  filter.Compile(&atoms);
  const auto may_match = [&](const std::vector<int>& present) {
    std::vector<int> patterns;
    filter.AllPotentials(present, &patterns);
    return !patterns.empty();
  };
  if (atoms.size() > kMostAtoms || may_match({})) return std::nullopt;

  // A line that has all of `spared`, and no other atom, cannot match.
  std::vector<int> spared;
  std::vector<std::string_view> required;
  for (const int atom : RankAtoms(atoms, sample)) {
    spared.push_back(atom);
    if (!may_match(spared)) continue;
    spared.pop_back();
    required.emplace_back(atoms[atom]);
  }
  return InAnyCase(required);
}

}  // namespace millrace
