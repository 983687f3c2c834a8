// A column is the one that the user names. Else the one whose heading is a known name. Else the
// only one whose cells could be of its kind. Else, with no header and no column to spare, the one
// in its usual place. Else the job fails, and says what to type.
#include <algorithm>
#include <functional>

#include "sdk/table/cells/cursor.h"
#include "sdk/table/layout/layout.h"

namespace mr::internal {
namespace {

// What a column's sampled cells are, when read as one kind.
struct Tally {
  size_t read = 0;
  size_t bad = 0;
  size_t telling = 0;

  bool is_plausible() const { return read != 0 && read >= bad; }
  bool is_refuted() const { return read == 0 && bad != 0; }
  bool is_telling() const { return telling * 2 > read + bad; }
};

class ColumnFinder {
 public:
  ColumnFinder(const TableSpec& spec, Layout& layout)
      : spec_(spec), layout_(layout), sheet_(layout.sheet) {}

  void Find() {
    ApplyFilter();
    ForEachUnfound([&](size_t i) { FindByChoice(i); });
    if (!sheet_.header_may_be_title) ForEachUnfound([&](size_t i) { FindByName(i); });
    // Any cell could be text, so text comes last, when fewer columns are left.
    for (const Kind::Evidence evidence : {Kind::kMuch, Kind::kLittle, Kind::kNothing}) {
      ForEachUnfound([&](size_t i) {
        if (wanted(i).kind->evidence() == evidence) FindByCells(i);
      });
    }
    FindByUsualPlace();
    ForEachUnfound([&](size_t i) {
      if (wanted(i).optional) return;
      // If the one column that is left cannot be read, its rows are better shown as bad.
      const Places left = Free([](int) { return true; });
      if (left.size() != 1 || wanted(i).resembles != nullptr || !TallyOf(i, left[0]).is_refuted() ||
          NamingAt(i, left[0]) == Naming::kOther) {
        Ask(i, Candidates(i));
      }
      layout_.columns[i] = left;
    });
    for (size_t i = 0; i < spec_.columns.size(); ++i) CheckSign(i);
  }

 private:
  const WantedColumn& wanted(size_t i) const { return spec_.columns[i]; }
  Naming NamingAt(size_t i, int place) const { return wanted(i).Recognize(sheet_.NameAt(place)); }

  void ForEachUnfound(const std::function<void(size_t)>& visit) const {
    for (size_t i = 0; i < spec_.columns.size(); ++i) {
      const auto is_chosen_sibling = [&](const WantedColumn& other) {
        return other.IsOfSameType(wanted(i)) && other.choice.given();
      };
      const bool is_waived = wanted(i).optional && !wanted(i).choice.given() &&
                             std::ranges::any_of(spec_.columns, is_chosen_sibling);
      if (layout_.columns[i].empty() && !is_waived) visit(i);
    }
  }

  Places Free(const std::function<bool(int)>& accept) const {
    std::vector<bool> taken(sheet_.width);
    for (const Places& places : layout_.columns) {
      for (const int place : places) {
        if (const size_t at = CellAt(place, taken.size()); at < taken.size()) taken[at] = true;
      }
    }
    Places free;
    for (int place = 0; place < std::ssize(taken); ++place) {
      if (!taken[static_cast<size_t>(place)] && accept(place)) free.push_back(place);
    }
    return free;
  }

  Tally TallyOf(size_t i, int place) const {
    Tally tally;
    CellValue value;
    for (const Cells& row : sheet_.rows) {
      const std::string_view cell = CellOf(row, place);
      const Verdict verdict = wanted(i).kind->Read(cell, sheet_.notation, value, nullptr);
      if (verdict.outcome == Verdict::kMissing && !verdict.is_telling) continue;
      const bool resembles = wanted(i).resembles == nullptr || wanted(i).resembles(cell);
      ++((verdict.outcome != Verdict::kBad || verdict.is_telling) && resembles ? tally.read
                                                                               : tally.bad);
      tally.telling += verdict.outcome != Verdict::kMissing && verdict.is_telling ? 1 : 0;
    }
    return tally;
  }

  std::string ListOf(const Places& places) const {
    constexpr size_t kMaxListed = 12;
    std::string list;
    for (size_t n = 0; n < std::min(places.size(), kMaxListed); ++n) {
      list += n == 0 ? "" : n + 1 == places.size() ? " or " : ", ";
      list += std::to_string(places[n] + 1);
      if (!sheet_.NameAt(places[n]).empty()) list += " (" + Quoted(sheet_.NameAt(places[n])) + ")";
    }
    return places.size() > kMaxListed ? list + " and others" : list;
  }

  [[noreturn]] void Ask(size_t i, const Places& places) const {
    const std::string& name = wanted(i).name;
    std::string why = places.empty() ? "no column seems to be " + name
                      : places.size() == 1
                          ? "nothing shows that column " + ListOf(places) + " is " + name
                          : name + " could be column " + ListOf(places);
    why += ": choose with -D " + name + "=COLUMN";
    ForEachUnfound([&](size_t other) {
      if (other != i && !wanted(other).optional && Candidates(other).size() != 1)
        why += " -D " + wanted(other).name + "=COLUMN";
    });
    why += sheet_.names.empty() ? ", by its number" : ", by its header or its number";
    if (places.empty() && wanted(i).kind->max_parts() > 1) {
      why += ", or with -D " + name + "=1,2,3 if it is spread over columns";
    }
    if (sheet_.header_may_be_title) {
      why += "; " + Quoted(sheet_.header_line) +
             " may be a title or a header: remove it if it is a title";
    } else if (!sheet_.names.empty()) {
      why += "; the header is " + Quoted(sheet_.header_line);
    }
    throw Unreadable{why};
  }

  Places Named(const Choice& choice) const {
    Places found;
    for (int place = 0; place < std::ssize(sheet_.names); ++place) {
      if (choice.Names(sheet_.NameAt(place))) found.push_back(place);
    }
    return found;
  }

  int Resolve(const Choice& choice, const std::string& parameter) const {
    if (!choice.by_name()) return choice.place;
    const Places found = Named(choice);
    if (found.size() == 1) return found[0];
    const std::string start =
        "-D " + parameter + " names the column " + Quoted(choice.typed) + ", but ";
    if (!found.empty())
      throw Unreadable{start + "that could be column " + ListOf(found) + ": give its number"};
    if (sheet_.names.empty())
      throw Unreadable{start + "no header gives each column a name: give its number, from 1"};
    if (sheet_.dialect.is_spaced() && sheet_.names.back().empty()) {
      throw Unreadable{
          start + "spaces leave it unclear which column has which name: give its number, from 1"};
    }
    throw Unreadable{start + "the header is " + Quoted(sheet_.header_line) +
                     ": give one of those names"};
  }

  void ApplyFilter() {
    if (!spec_.filter.given()) return;
    const int place = layout_.filter_place = Resolve(spec_.filter, "where");
    const auto is_dropped = [&](const Cells& row) {
      return CellOf(row, place) != spec_.filter_value;
    };
    if (!std::ranges::all_of(sheet_.rows, is_dropped))
      std::erase_if(layout_.sheet.rows, is_dropped);
  }

  void FindByChoice(size_t i) {
    const WantedColumn& column = wanted(i);
    if (!column.parts.empty() && Named(column.choice).empty()) {
      for (const Choice& part : column.parts)
        layout_.columns[i].push_back(Resolve(part, column.name));
    } else if (column.choice.given()) {
      layout_.columns[i] = {Resolve(column.choice, column.name)};
    }
  }

  void FindByName(size_t i) {
    const auto is_refuted = [&](int place) { return TallyOf(i, place).is_refuted(); };
    const auto named = [&](Naming least, Naming most) {
      return Free([&](int place) {
        const Naming naming = NamingAt(i, place);
        return naming >= least && naming <= most;
      });
    };
    Places places = named(Naming::kPlain, Naming::kPlain);
    if (places.empty()) {
      places = named(Naming::kLoose, Naming::kLoose);
      std::erase_if(places, is_refuted);
    }
    if (places.empty()) places = named(Naming::kLesser, Naming::kVariant);

    if (!std::ranges::all_of(places, is_refuted)) {
      std::erase_if(places, is_refuted);
    } else if (Places parts = wanted(i).kind->FindParts(sheet_.names); !parts.empty()) {
      layout_.columns[i] = std::move(parts);
      return;
    }
    if (places.size() == 1 && NamingAt(i, places[0]) == Naming::kLesser) {
      places = Free([&](int place) {
        return place == places[0] ||
               (NamingAt(i, place) == Naming::kUnknown && TallyOf(i, place).is_plausible());
      });
    }
    if (places.size() > 1) Ask(i, places);
    layout_.columns[i] = places;
  }

  Places Candidates(size_t i) const {
    Places places, sometimes_read, telling;
    for (const int place : Free([](int) { return true; })) {
      const Tally tally = TallyOf(i, place);
      if (tally.is_plausible()) places.push_back(place);
      if (tally.read != 0) sometimes_read.push_back(place);
      if (tally.is_telling()) telling.push_back(place);
    }
    if (places.empty() && wanted(i).kind->evidence() == Kind::kMuch) places = sometimes_read;
    // Between commas, 41,5c may as well be one number as two cells.
    const bool may_be_halved = sheet_.dialect.separator == ',' && sheet_.names.empty() &&
                               telling.size() == 1 &&
                               std::ranges::count(places, telling[0] - 1) != 0;
    return telling.empty() || may_be_halved ? places : telling;
  }

  // A heading that names something else can stop a column from being taken, but never leaves
  // another to be taken instead. Nor do cells tell two wanted columns of one type apart.
  void FindByCells(size_t i) {
    const WantedColumn& column = wanted(i);
    if (column.optional && column.kind->evidence() != Kind::kMuch) return;
    const auto is_rival = [&](const WantedColumn& other) {
      return &other != &column && other.IsOfSameType(column) && column.resembles == nullptr;
    };
    if (std::ranges::any_of(spec_.columns, is_rival)) return;
    const Places places = Candidates(i);
    if (places.size() == 1 && NamingAt(i, places[0]) != Naming::kOther) layout_.columns[i] = places;
  }

  void FindByUsualPlace() {
    if (!sheet_.names.empty() || !sheet_.may_have_usual_order) return;
    // A Markdown table has a bar at each end of its rows.
    const int first = sheet_.dialect.separator == '|' && sheet_.IsBlank(0) ? 1 : 0;
    auto width = static_cast<int>(sheet_.width);
    while (width > first && sheet_.IsBlank(width - 1)) --width;
    if (std::cmp_greater(width - first, spec_.columns.size())) return;

    // A narrow file lacks optional columns. The last of the table's may yet come in later rows.
    auto spare = std::max<int64_t>(width - first - static_cast<int64_t>(spec_.required), 0);
    std::vector<Places> usual(spec_.columns.size());
    for (size_t i = 0, next = static_cast<size_t>(first); i < usual.size(); ++i) {
      if (wanted(i).optional && spare-- <= 0 && i + 1 != usual.size()) continue;
      usual[i] = {static_cast<int>(next++)};
      if (!layout_.columns[i].empty() && layout_.columns[i] != usual[i]) return;
    }
    ForEachUnfound([&](size_t i) { layout_.columns[i] = usual[i]; });
  }

  // Between spaces and with no name above it, a dash may be a cell or the next one's sign.
  void CheckSign(size_t i) const {
    const Places& places = layout_.columns[i];
    if (!sheet_.dialect.is_spaced() || !sheet_.names.empty() || wanted(i).choice.given() ||
        places.empty() || places[0] == 0) {
      return;
    }
    for (const Cells& row : sheet_.rows) {
      const std::string dash(CellOf(row, places[0] - 1)), cell(CellOf(row, places[0]));
      if (wanted(i).kind->evidence() != Kind::kNothing &&
          IsAnyWord(dash, {"-", "\u2212", "\u2013", "minus"}) &&
          wanted(i).CouldHold("-" + cell, sheet_.notation)) {
        throw Unreadable{
            "the dash in " + Quoted(dash + " " + cell) +
            " may be a minus sign: join it to its number, or if it is not one, give -D " +
            wanted(i).name + "=COLUMN"};
      }
    }
  }

  const TableSpec& spec_;
  Layout& layout_;
  const Sheet& sheet_;
};

}  // namespace

void FindColumns(const TableSpec& spec, Layout& layout) { ColumnFinder(spec, layout).Find(); }

}  // namespace mr::internal
