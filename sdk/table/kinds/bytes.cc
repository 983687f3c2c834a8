// Numbers of bytes. They are never converted, so all of a job's must have one unit.
#include <algorithm>
#include <utility>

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

// In a title, only a unit that follows `lead` counts, as in "Figures in MB".
std::string_view SizeUnitIn(std::string_view text, std::string_view lead = {}) {
  const std::vector<std::string> words = WithWholeUnits(Heading(text)).words;
  for (size_t i = lead.empty() ? 0 : 1; i < words.size(); ++i) {
    const std::string_view unit = SizeUnitOf(words[i]);
    if (!unit.empty() && (lead.empty() || words[i - 1] == lead)) return unit;
  }
  return {};
}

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
    const int place = site.places[0];
    std::string_view unit = SizeUnitIn(site.sheet.NameAt(place));
    if (unit.empty()) unit = SizeUnitIn(CellOf(site.sheet.units, place));
    if (unit.empty()) unit = SizeUnitIn(site.sheet.titles, "in");
    if (!site.column.optional) {
      units_.Note(unit.empty() ? usual_unit_ : unit,
                  "the " + site.column.name + " column of " + site.file +
                      (unit.empty() ? " (which names no unit)" : ""));
    }
    return Kind::Open(std::move(site));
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
