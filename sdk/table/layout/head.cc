#include "sdk/table/layout/head.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace mr::internal {

bool HoldsWantedValues(RowCells cells, const TableSpec& spec) {
  if (CountFilled(cells) < spec.required) return false;
  return std::ranges::all_of(spec.columns, [&](const WantedColumn& column) {
    auto lacking = std::ranges::count_if(spec.columns, [&](const WantedColumn& other) {
      return !other.optional && other.IsOfSameType(column);
    });
    CellValue value;
    for (size_t i = 0; i < cells.size() && lacking > 0; ++i) {
      const Verdict verdict = column.kind->Read(cells[i], {spec.decimal_mark}, value, nullptr);
      lacking -= verdict.has_value() || verdict.is_telling ? 1 : 0;
    }
    return lacking == 0;
  });
}

Dialect DialectOf(char separator, const TableSpec& spec) {
  Dialect dialect{.separator = separator, .quotes = spec.quotes};
  const auto has_long_values = [](const WantedColumn& column) {
    return column.kind->evidence() == Kind::kMuch;
  };
  if (separator != kBlanks || std::ranges::none_of(spec.columns, has_long_values)) return dialect;
  dialect.glue = [&spec](std::string_view before, std::string_view next) {
    return std::ranges::any_of(spec.columns, [&](const WantedColumn& column) {
      return column.kind->Continues(before, next);
    });
  };
  return dialect;
}

Head::Head(std::string_view head, const TableSpec& spec) : spec_(spec) {
  const std::string_view line_ends = EndsLinesInCr(head) ? "\r\n" : "\n";
  int number = 0;
  for (size_t at = head.starts_with("\uFEFF") ? 3 : 0; at < head.size();) {
    size_t end =
        std::min(line_ends.size() == 1 ? head.find('\n', at) : head.find_first_of(line_ends, at),
                 head.size());
    if (head.substr(end).starts_with("\r\n")) ++end;
    std::string_view text = head.substr(at, end - at);
    if (text.ends_with('\r')) text.remove_suffix(1);
    const bool is_cut = end == head.size() && head.size() >= kHeadBytes;
    ++number;
    if (!TrimCell(text).empty() && (!is_cut || lines.size() < 2)) {
      lines.push_back({text, static_cast<int64_t>(end), number, is_cut, text.starts_with("# ")});
    }
    at = end + 1;
  }
  dialect = ChooseDialect(head);
  for (HeadLine& line : lines) {
    line.is_comment = line.is_comment || (line.text.starts_with('#') &&
                                          !HoldsWantedValues(Split(line.text, dialect), spec));
  }
}

RowCells Head::Split(std::string_view line, const Dialect& by) {
  splitter_.Split(line, by);
  return splitter_.cells();
}

std::vector<HeadLine> Head::Sample(size_t from) const {
  constexpr size_t kSampleRows = 64;  // From the top, and as many again from further down.
  std::vector<HeadLine> sample;
  const size_t stride = lines.size() / kSampleRows + 1;
  for (size_t i = from; i < lines.size(); i += sample.size() < kSampleRows ? 1 : stride) {
    if (!lines[i].is_comment) sample.push_back(lines[i]);
  }
  return sample;
}

Head::Score Head::ScoreOf(const Dialect& by) {
  std::map<size_t, size_t> fitting_widths, widths;
  Score score;
  for (const HeadLine& line : Sample(0)) {
    const RowCells cells = Split(line.text, by);
    if (CountFilled(cells) != 0 && !line.text.starts_with('#')) ++widths[cells.size()];
    if (CountFilled(cells) == 0 || !HoldsWantedValues(cells, spec_)) continue;
    ++score.fitting;
    ++fitting_widths[cells.size()];
  }
  for (const auto& [width, count] : score.fitting != 0 ? fitting_widths : widths) {
    if (count > score.usual) std::tie(score.width, score.usual) = std::tuple(width, count);
  }
  return score;
}

Dialect Head::ChooseDialect(std::string_view head) {
  if (spec_.separator != 0) return DialectOf(spec_.separator, spec_);
  char best = '\t';
  Score score = ScoreOf(DialectOf(best, spec_));
  for (const char separator : {';', '|', ','}) {
    if (head.find(separator) == std::string_view::npos) continue;
    const Score other = ScoreOf(DialectOf(separator, spec_));
    if (other.rank() > score.rank()) std::tie(best, score) = std::tuple(separator, other);
  }
  // Spaces occur within cells too, so they must do much better than any other separator.
  const size_t sampled = Sample(0).size();
  if (score.fitting * 2 > sampled && score.width > 1) return DialectOf(best, spec_);
  const Score blanks = ScoreOf(DialectOf(kBlanks, spec_));
  const bool has_separator = score.width > 1 || (score.fitting != 0 && spec_.required < 2);
  // One title may hold the wanted values by chance, where rows hold none until they are understood.
  const bool is_chance = score.fitting == 0 && score.width > 1 && blanks.fitting < score.usual;
  if (is_chance || (has_separator && blanks.fitting <= score.fitting * 2))
    return DialectOf(best, spec_);
  return DialectOf(ScoreOf(DialectOf(kGaps, spec_)).rank() > blanks.rank() ? kGaps : kBlanks,
                   spec_);
}

}  // namespace mr::internal
