// Numbers of bytes. They are never converted, so all of a job's must have one unit.
#include <algorithm>
#include <utility>

#include "sdk/table/cells/cursor.h"
#include "sdk/table/kinds/kind.h"

namespace mr::internal {
namespace {

// "KB" for "kb" and "kilobytes", and so on; else empty. REQUIRES: `word` is folded.
std::string_view SizeUnitOf(std::string_view word) {
  constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"b", "bytes"},      {"byte", "bytes"},   {"octet", "bytes"},   {"字节", "bytes"},
      {"字节数", "bytes"}, {"байт", "bytes"},   {"バイト", "bytes"},  {"bit", "bits"},
      {"kb", "KB"},        {"kbyte", "KB"},     {"kilobyte", "KB"},   {"ko", "KB"},
      {"кб", "KB"},        {"mb", "MB"},        {"mbyte", "MB"},      {"megabyte", "MB"},
      {"mo", "MB"},        {"мб", "MB"},        {"gb", "GB"},         {"gbyte", "GB"},
      {"gigabyte", "GB"},  {"гб", "GB"},        {"tb", "TB"},         {"terabyte", "TB"},
      {"kib", "KiB"},      {"kibibyte", "KiB"}, {"mib", "MiB"},       {"mebibyte", "MiB"},
      {"gib", "GiB"},      {"gibibyte", "GiB"}, {"kbit", "kilobits"}, {"mbit", "megabits"}};
  if (word.ends_with('s')) word.remove_suffix(1);
  const auto* found = std::ranges::find(kSpellings, word, [](auto& pair) { return pair.first; });
  return found == std::end(kSpellings) ? std::string_view() : found->second;
}

// The capital in kB or MiB starts no word, so the pieces are put together again.
Heading WithWholeUnits(Heading heading) {
  auto& words = heading.words;
  for (size_t i = 1; i < words.size(); ++i) {
    if (!words[i].starts_with('b') || SizeUnitOf(words[i - 1] + words[i]).empty()) continue;
    words[i - 1] += words[i];
    words.erase(words.begin() + static_cast<ptrdiff_t>(i));
  }
  return heading;
}

// In prose, only a unit that is announced counts, as in "Figures in MB" and "Unit: KB".
std::string_view SizeUnitIn(std::string_view text, bool is_prose = false) {
  const std::vector<std::string> words = WithWholeUnits(Heading(text)).words;
  for (size_t i = is_prose ? 1 : 0; i < words.size(); ++i) {
    const std::string_view unit = SizeUnitOf(words[i]);
    if (!unit.empty() && (!is_prose || IsAnyWord(words[i - 1], {"in", "unit", "units"})))
      return unit;
  }
  return {};
}

// Notes each unit that the file gives the column: in its heading, else in a column of units, else
// in titles and comments.
class BytesReader final : public ColumnReader {
 public:
  BytesReader(const Kind& kind, ColumnSite site, Agreement units, std::string_view usual_unit)
      : ColumnReader(kind, std::move(site)), units_(units) {
    const Sheet& sheet = site_.sheet;
    std::string_view unit = SizeUnitIn(sheet.NameAt(places()[0]));
    if (unit.empty()) unit = SizeUnitIn(CellOf(sheet.units, places()[0]));
    has_unit_in_heading_ = !unit.empty();
    for (size_t place = 0; unit.empty() && place < sheet.width; ++place) {
      if (HoldsUnits(static_cast<int>(place))) site_.spelling.companions.push_back({place});
    }
    if (!site_.spelling.companions.empty()) return;
    if (unit.empty()) unit = SizeUnitIn(sheet.titles, /*is_prose=*/true);
    unit.empty() ? Note(usual_unit, " (which names no unit)") : Note(unit);
  }

  Verdict Read(std::string_view text, RowCells row, CellValue& value) override {
    for (auto& [place, unit] : site_.spelling.companions) {
      const std::string_view cell = CellOf(row, static_cast<int>(place));
      if (cell != unit) Note(SizeUnitOf(Fold(unit = cell)));
    }
    return ColumnReader::Read(text, row, value);
  }

  std::string ObjectionTo(std::string_view comment) override {
    if (!has_unit_in_heading_) Note(SizeUnitIn(comment, /*is_prose=*/true), " (by a comment)");
    return {};
  }

 private:
  // GB, MB and MO are also codes of places, and B is a grade, so they count only under a heading
  // that says so.
  bool HoldsUnits(int place) const {
    const bool is_called_so =
        Heading(site_.sheet.NameAt(place)).Mentions({"unit", "einheit", "单位"});
    return site_.sheet.Count(place, [&](std::string_view cell) {
      return kind_.IsUnit(cell) && (is_called_so || cell.size() > 2 || IsWord(cell, "kb"));
    }) != 0;
  }

  void Note(std::string_view unit, const char* remark = "") const {
    if (!unit.empty())
      units_.Note(unit, "the " + site_.column.name + " column of " + site_.file + remark);
  }

  Agreement units_;
  bool has_unit_in_heading_ = false;
};

class BytesKind final : public Kind {
 public:
  BytesKind(JobSettings& job, std::shared_ptr<const Kind> number)
      : number_(std::move(number)),
        usual_unit_(SizeUnitIn(
            job.Param("byte-unit", "bytes", "The unit of the columns whose header gives none"))),
        units_(job.AddAgreement("units",
                                "convert them to one unit. If a column that names none has the "
                                "same as the others, say which, as with -D byte-unit=KB")) {
    if (usual_unit_.empty()) job.RefuseParam("byte-unit", "bytes, KB, MB, GB or the like");
  }

 private:
  Verdict Read(std::string_view cell, const Notation& notation, CellValue& value,
               Spelling* spelling) const override {
    return number_->Read(cell, notation, value, spelling);
  }
  bool Shape(std::string_view cell, const Spelling& spelling, CellShape& shape,
             RowShapes::RowStencil& stencil) const override {
    return number_->Shape(cell, spelling, shape, stencil);
  }

  bool IsUnit(std::string_view word) const override { return !SizeUnitOf(Fold(word)).empty(); }

  Naming Recognize(const Heading& heading, std::span<const std::string> names) const override {
    const auto is_unit = [this](std::string_view word) { return IsUnit(word); };
    for (const std::string& name : {heading.Joined(), WithWholeUnits(heading).Without(is_unit)}) {
      if (std::ranges::count(names, name) != 0) return Naming::kPlain;
    }
    return Naming::kUnknown;
  }

  std::unique_ptr<ColumnReader> Open(ColumnSite site) const override {
    if (site.column.optional) return Kind::Open(std::move(site));
    return std::make_unique<BytesReader>(*this, std::move(site), units_, usual_unit_);
  }

  std::shared_ptr<const Kind> number_;
  std::string_view usual_unit_;
  Agreement units_;
};

}  // namespace

std::shared_ptr<const Kind> DeclareBytes(JobSettings& job, std::shared_ptr<const Kind> kind) {
  return std::make_shared<BytesKind>(job, std::move(kind));
}

}  // namespace mr::internal
