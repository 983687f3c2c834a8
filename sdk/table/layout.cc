#include "sdk/table/layout.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "sdk/table/cursor.h"
#include "sdk/table/doubts.h"
#include "sdk/table/names.h"
#include "sdk/table/widths.h"

namespace mr::internal {
namespace {

using Places = std::vector<size_t>;

// What a column's sampled cells are, when read as one kind.
struct Tally {
  size_t read = 0;
  size_t bad = 0;
  size_t with_unit = 0;

  bool is_plausible() const { return read != 0 && read >= bad; }
  bool is_refuted() const { return read == 0 && bad != 0; }
};

// Binds columns by the surest evidence first: the user's word, the header, the cells, the order.
class Binder {
 public:
  Binder(const TableSpec& spec, Layout& layout)
      : spec_(spec), layout_(layout), sheet_(layout.sheet), taken_(sheet_.width) {}

  void Bind() {
    BindFilter();
    ForEachUnbound([&](size_t i) { BindByChoice(i); });
    ForEachUnbound([&](size_t i) { BindByName(i, Match::kExactly); });
    ForEachUnbound([&](size_t i) { BindByName(i, Match::kPartly); });
    ForEachUnbound([&](size_t i) {
      if (IsSelfEvident(i)) BindByCells(i);
    });
    BindByOrder();
    ForEachUnbound([&](size_t i) {
      if (!wanted(i).optional) BindByCells(i);
    });
    for (size_t i = 0; i < spec_.columns.size() && layout_.error.empty(); ++i) AskIfLesser(i);
    if (!layout_.error.empty()) return;
    for (size_t i = 0; i < spec_.columns.size(); ++i) FindTimeOrUnit(i);
    LimitCells(spec_, rows_, layout_);
    RaiseDoubts(spec_, rows_, layout_);
  }

 private:
  const WantedColumn& wanted(size_t i) const { return spec_.columns[i]; }
  bool IsBound(size_t i) const { return layout_.columns[i].place != kAbsent; }
  bool IsSelfEvident(size_t i) const {
    return wanted(i).kind == CellKind::kDate || wanted(i).kind == CellKind::kTemperature;
  }
  std::string_view NameAt(size_t place) const { return sheet_.NameAt(place); }

  // Whether the header says that the place holds something else.
  bool IsRuledOut(size_t i, size_t place) const {
    const std::string_view name = NameAt(place);
    if (name.empty() || wanted(i).kind == CellKind::kText || wanted(i).kind == CellKind::kDate) {
      return false;
    }
    if (wanted(i).kind == CellKind::kTemperature) return NamesAnotherQuantity(name);
    return NamesDateOrTime(name) || (wanted(i).counts_bytes && NamesOtherThanBytes(name));
  }

  void ForEachUnbound(const std::function<void(size_t)>& visit) {
    for (size_t i = 0; i < spec_.columns.size() && layout_.error.empty(); ++i) {
      const auto is_chosen_sibling = [&](const WantedColumn& other) {
        return other.kind == wanted(i).kind && other.choice.given();
      };
      const bool is_waived = wanted(i).optional && !wanted(i).choice.given() &&
                             std::ranges::any_of(spec_.columns, is_chosen_sibling);
      if (!IsBound(i) && !is_waived) visit(i);
    }
  }

  Places FreePlaces(const std::function<bool(size_t)>& accept) const {
    Places places;
    for (size_t place = 0; place < taken_.size(); ++place) {
      if (!taken_[place] && accept(place)) places.push_back(place);
    }
    return places;
  }

  void Take(int place) {
    if (const size_t at = CellAt(place, taken_.size()); at < taken_.size()) taken_[at] = true;
  }
  void Put(size_t i, int place) { Take(layout_.columns[i].place = place); }

  // Those in the rows that pass the filter.
  size_t CountCells(size_t place, const std::function<bool(std::string_view)>& accept) const {
    return static_cast<size_t>(std::ranges::count_if(
        rows_, [&](const Cells* row) { return accept(CellOf(*row, static_cast<int>(place))); }));
  }
  size_t CountFilled(size_t place) const {
    return CountCells(place, [](std::string_view cell) { return !cell.empty(); });
  }

  Tally TallyOf(size_t i, size_t place) const {
    Tally tally;
    CellValue value;
    for (const Cells* row : rows_) {
      const std::string_view cell = CellOf(*row, static_cast<int>(place));
      const auto outcome = ReadCell(wanted(i).kind, cell, layout_.notation, value).outcome;
      // NA stands where a number would; an empty cell or a dash shows nothing.
      const bool stands_for_one =
          wanted(i).kind == CellKind::kTemperature && IsAnyWord(cell, {"na", "nan"});
      if (outcome == Verdict::kMissing && IsMissingWord(cell) && !stands_for_one) continue;
      const bool resembles = wanted(i).resembles == nullptr || wanted(i).resembles(cell);
      ++(outcome != Verdict::kBad && resembles ? tally.read : tally.bad);
      const auto* temperature = std::get_if<Temperature>(&value);
      tally.with_unit += outcome == Verdict::kRead && temperature && temperature->unit != 0;
    }
    return tally;
  }

  std::string ListOf(const Places& places) const {
    constexpr size_t kMaxListed = 12;
    std::string list;
    for (size_t n = 0; n < std::min(places.size(), kMaxListed); ++n) {
      list += n == 0 ? "" : n + 1 == places.size() ? " or " : ", ";
      list += std::to_string(places[n] + 1);
      if (!NameAt(places[n]).empty()) list += " (" + Quoted(NameAt(places[n])) + ")";
    }
    return places.size() > kMaxListed ? list + " and others" : list;
  }

  void AskForColumn(size_t i, const Places& places) {
    const std::string& name = wanted(i).name;
    layout_.error = places.empty() ? "no column seems to be " + name
                                   : name + " could be column " + ListOf(places);
    layout_.error += ": choose one with -D " + name + "=COLUMN, by its " +
                     (sheet_.names.empty() ? "number" : "header or its number");
    const auto has = [&](std::string_view word) { return !FindName(sheet_.names, word).empty(); };
    if (wanted(i).kind == CellKind::kDate && has("year") && has("month")) {
      layout_.error += "; if it is spread over year, month and day, join those into one column";
    }
  }

  int Resolve(const Choice& choice, const std::string& parameter) {
    if (!choice.by_name()) return choice.place;
    const Places found = FindName(sheet_.names, choice.typed);
    if (found.size() == 1) return static_cast<int>(found[0]);
    layout_.error = "-D " + parameter + " names the column " + Quoted(choice.typed) + ", but ";
    if (!sheet_.unpaired_names.empty()) {
      layout_.error +=
          "spaces leave it unclear which column has which name: give its number, from 1";
    } else if (sheet_.names.empty()) {
      layout_.error += "no header gives each column a name: give its number, from 1";
    } else if (found.empty()) {
      layout_.error += "the header is " + Quoted(sheet_.header_line) + ": give one of those names";
    } else {
      layout_.error += "that could be column " + ListOf(found) + ": give its number";
    }
    return kAbsent;
  }

  void BindFilter() {
    if (spec_.filter.given()) layout_.filter_place = Resolve(spec_.filter, "where");
    for (const Cells& row : sheet_.rows) {
      if (CellOf(row, layout_.filter_place) == spec_.filter_value) rows_.push_back(&row);
    }
    if (!rows_.empty()) return;
    for (const Cells& row : sheet_.rows) {
      rows_.push_back(&row);
      const std::string_view cell = CellOf(row, layout_.filter_place);
      if (layout_.warnings.empty() && Fold(cell) == Fold(spec_.filter_value)) {
        layout_.warnings.push_back("-D where minds letter case, so it drops " + Quoted(cell));
      }
    }
  }

  void BindByChoice(size_t i) {
    if (wanted(i).choice.given()) Put(i, Resolve(wanted(i).choice, wanted(i).name));
  }

  void BindByName(size_t i, Match match) {
    const WantedColumn& column = wanted(i);
    const Places named = FreePlaces([&](size_t place) {
      return !NameAt(place).empty() && MatchName(NameAt(place), column.synonyms) == match &&
             !(column.kind == CellKind::kTemperature && NamesAnotherQuantity(NameAt(place)));
    });
    Places places = named;
    std::erase_if(places, [&](size_t place) { return TallyOf(i, place).is_refuted(); });
    // A column called "time" or "day" may well hold no date; any other is taken at its word.
    const bool is_trusted = column.kind == CellKind::kText ||
                            (match == Match::kExactly && column.kind != CellKind::kDate);
    if (places.empty() && is_trusted) places = named;
    if (places.size() == 1) Put(i, static_cast<int>(places[0]));
    if (places.size() > 1) AskForColumn(i, places);
  }

  void BindByCells(size_t i) {
    const WantedColumn& column = wanted(i);
    const Places open = FreePlaces([&](size_t place) { return !IsRuledOut(i, place); });
    Places places, with_unit, mostly_bad;
    for (const size_t place : open) {
      const Tally tally = TallyOf(i, place);
      if (tally.read != 0) (tally.is_plausible() ? places : mostly_bad).push_back(place);
      if (tally.with_unit * 2 > tally.read + tally.bad) with_unit.push_back(place);
    }
    // Between commas, 41,5c may as well be one temperature as two cells.
    const bool may_be_halved = sheet_.dialect.separator == ',' && sheet_.names.empty() &&
                               with_unit.size() == 1 &&
                               std::ranges::count(places, with_unit[0] - 1) != 0;
    if (!with_unit.empty() && !may_be_halved) places = with_unit;
    if (places.empty() && IsSelfEvident(i)) places = mostly_bad;
    if (places.size() == 1) return Put(i, static_cast<int>(places[0]));
    if (places.empty() && column.optional) return;
    // If every row is bad, they are better shown as such than asked about.
    const bool is_sole_choice = open.size() == 1 || (column.kind == CellKind::kText &&
                                                     !open.empty() && sheet_.names.empty());
    if (places.empty() && (is_sole_choice || (!sheet_.has_sound_row && sheet_.names.empty()))) {
      return Put(i, static_cast<int>(open.empty() ? std::max(i, taken_.size()) : open[0]));
    }
    AskForColumn(i, places);
  }

  // A minimum may be the only column that is called a temperature, beside one called "high".
  void AskIfLesser(size_t i) {
    if (wanted(i).kind != CellKind::kTemperature || wanted(i).choice.given() || !IsBound(i)) return;
    const auto chosen = static_cast<size_t>(layout_.columns[i].place);
    if (!NamesLowOrMean(NameAt(chosen))) return;
    Places places = FreePlaces([&](size_t place) {
      return !IsRuledOut(i, place) && !NamesDateOrTime(NameAt(place)) &&
             TallyOf(i, place).is_plausible();
    });
    places.insert(std::ranges::upper_bound(places, chosen), chosen);
    if (places.size() > 1) AskForColumn(i, places);
  }

  // Where the columns that are left are just those still wanted.
  void BindByOrder() {
    Places free = FreePlaces([&](size_t place) {
      if (!sheet_.names.empty()) return !NameAt(place).empty();
      return place != 0 || sheet_.dialect.separator != '|' || CountFilled(0) != 0;
    });
    while (sheet_.names.empty() && !free.empty() && CountFilled(free.back()) == 0) free.pop_back();

    std::vector<size_t> left;
    size_t required = 0;
    ForEachUnbound([&](size_t i) {
      bool has_bound_sibling = false;
      for (size_t j = 0; j < spec_.columns.size(); ++j) {
        has_bound_sibling |= IsBound(j) && wanted(j).kind == wanted(i).kind;
      }
      if (wanted(i).optional && (has_bound_sibling || IsSelfEvident(i))) return;
      left.push_back(i);
      required += !wanted(i).optional;
    });
    // A file that has just the table's columns may have had only some of them chosen.
    const bool is_in_order = sheet_.names.empty() && IsInDeclaredOrder();
    if (is_in_order) free.resize(std::min(free.size(), left.size()));
    if (free.size() > left.size() || (required == 0 && !sheet_.names.empty())) return;
    const bool is_scattered = !free.empty() && free.back() - free.front() >= free.size();
    if (free.size() > required && is_scattered && !is_in_order) return;
    if (free.size() < required && !sheet_.names.empty()) return;
    if (!sheet_.header_line.empty() && ContradictsOrder(left, free)) return;

    size_t spare = free.size() - std::min(free.size(), required), next = 0, place = 0;
    for (const size_t i : left) {
      const bool may_come_later = sheet_.names.empty() && i + 1 == spec_.columns.size();
      if (wanted(i).optional && spare == 0 && !may_come_later) continue;
      spare -= wanted(i).optional && spare != 0;
      if (next < free.size()) place = free[next++];
      while (place < taken_.size() && taken_[place]) ++place;
      if (!NameAt(place).empty() && !wanted(i).optional) {
        layout_.warnings.push_back("took the column " + Quoted(NameAt(place)) + " for " +
                                   wanted(i).name + " by its place alone: if it is not, give -D " +
                                   wanted(i).name + "=COLUMN");
      }
      Put(i, static_cast<int>(place++));
    }
  }

  bool IsInDeclaredOrder() const {
    for (size_t i = 0; i < spec_.columns.size(); ++i) {
      if (IsBound(i) && layout_.columns[i].place != static_cast<int>(i)) return false;
    }
    return sheet_.width <= spec_.columns.size();
  }

  // Whether the header's words, or text that can be told by its cells, come in another order.
  bool ContradictsOrder(const std::vector<size_t>& left, const Places& free) const {
    const Cells& words = sheet_.unpaired_names;
    auto last_word = words.begin();
    for (size_t n = 0; n < std::min(left.size(), free.size()); ++n) {
      const WantedColumn& column = wanted(left[n]);
      const auto word = std::ranges::find_if(words, [&](const std::string& name) {
        return MatchName(name, column.synonyms) != Match::kNone;
      });
      if (word != words.end() && word < std::exchange(last_word, word)) return true;
      if (IsRuledOut(left[n], free[n])) return true;
      const auto holds_it = [&](size_t place) { return TallyOf(left[n], place).is_plausible(); };
      if (column.resembles != nullptr && !holds_it(free[n]) &&
          std::ranges::any_of(free, holds_it)) {
        return true;
      }
    }
    return false;
  }

  void FindTimeOrUnit(size_t i) {
    Layout::Column& column = layout_.columns[i];
    if (!IsBound(i) || !IsSelfEvident(i)) return;
    const bool is_date = wanted(i).kind == CellKind::kDate;
    const size_t place = CellAt(column.place, taken_.size());
    const auto is_bare = [&](std::string_view cell) {
      return cell.find_first_of(is_date ? ":" : "cCfF") == std::string_view::npos;
    };
    const auto completes = [&](std::string_view cell) {
      return is_date ? IsTimeOfDay(cell) : UnitOf(cell) != 0;
    };
    if (column.place >= 0 && CountCells(place, is_bare) * 2 > rows_.size()) {
      const Places partners = FreePlaces([&](size_t other) {
        const bool follows_degrees =
            other == place + 2 && CountCells(place + 1, IsDegreeWord) * 2 > rows_.size();
        return (other == place + 1 || other + 1 == place || follows_degrees ||
                NamesTimeOrUnit(NameAt(other))) &&
               CountCells(other, completes) * 2 > rows_.size();
      });
      const auto after = std::ranges::upper_bound(partners, place);
      if (!partners.empty()) {
        column.partner = static_cast<int>(after != partners.end() ? *after : partners.back());
      }
    }
    if (is_date) return;

    column.unit = UnitInName(NameAt(place));
    if (column.unit == 0 && place < sheet_.units.size())
      column.unit = UnitInName(sheet_.units[place]);
    for (const Cells* row : rows_) {
      if (column.unit != 0) break;
      Temperature temperature;
      const std::string_view cell = CellOf(*row, column.place);
      if (ReadTemperature(cell, layout_.notation, temperature).outcome != Verdict::kRead) continue;
      column.unit = temperature.unit != 0 ? temperature.unit : UnitOf(CellOf(*row, column.partner));
    }
    if (column.unit == 0) column.unit = sheet_.title_unit;
  }

  const TableSpec& spec_;
  Layout& layout_;
  const Sheet& sheet_;
  std::vector<bool> taken_;
  std::vector<const Cells*> rows_;
};

// Whether taking the header for a title would read the same columns.
bool IsSameWithoutNames(const Layout& named, const TableSpec& spec) {
  Layout bare;
  bare.sheet = named.sheet;
  bare.sheet.names.clear();
  bare.notation = named.notation;
  bare.columns.resize(spec.columns.size());
  Binder(spec, bare).Bind();
  const auto place = [&](const Layout::Column& column) {
    return std::min(CellAt(column.place, bare.sheet.width), bare.sheet.width);
  };
  return named.error.empty() && bare.error.empty() &&
         std::ranges::equal(named.columns, bare.columns, {}, place, place);
}

void AskIfTitle(const TableSpec& spec, Layout& layout) {
  const auto is_named = [](const WantedColumn& column) { return column.choice.by_name(); };
  if (!layout.sheet.header_may_be_title || spec.filter.by_name() ||
      std::ranges::any_of(spec.columns, is_named) || IsSameWithoutNames(layout, spec)) {
    return;
  }
  layout.error = Quoted(layout.sheet.header_line) +
                 " may be a title or a header: remove it if it is a title, or else separate its "
                 "names as the rows' cells are";
}

}  // namespace

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxQuoted = 160;
  return std::string("\"")
      .append(text.substr(0, kMaxQuoted))
      .append(text.size() > kMaxQuoted ? "...\"" : "\"");
}

const char* AdviceOnEncoding(std::string_view text) {
  int awaited = 0;  // Bytes of the current character.
  for (const char byte : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(byte));
    if ((ones == 1) != (awaited != 0) || ones > 4) {
      return "; the file's encoding is not UTF-8: convert it, as with iconv -f GBK -t UTF-8";
    }
    awaited = ones == 1 ? awaited - 1 : std::max(ones - 1, 0);
  }
  return "";
}

Layout InferLayout(std::string_view head, const TableSpec& spec) {
  Layout layout;
  layout.sheet = ReadSheet(head, spec);
  layout.notation = spec.notation;
  layout.notation.semicolons = layout.sheet.dialect.separator == ';';
  layout.columns.resize(spec.columns.size());
  layout.error = layout.sheet.error;
  if (!layout.error.empty()) return layout;
  if (!layout.sheet.rows.empty()) {
    Binder(spec, layout).Bind();
    AskIfTitle(spec, layout);
    if (!layout.error.empty()) layout.error += AdviceOnEncoding(head);
  } else if (head.size() >= kHeadBytes) {
    layout.error = "its first 64 KiB hold no row to tell its columns by: remove what comes first";
  }
  return layout;
}

}  // namespace mr::internal
