#include "jobs/tables/join/join_sides.h"

#include <array>
#include <unordered_set>

#include "jobs/tables/rows/lists.h"

namespace millrace::tables {
namespace {

constexpr std::string_view kRightSuffix = "_right";

How HowParam(mr::JobSettings& job) {
  constexpr std::array<std::string_view, 5> kNames = {"inner", "left", "full", "semi", "anti"};
  const std::string typed =
      job.Param("how", "inner",
                "inner; left or full, which keep unmatched rows; semi or anti, which pick left's");
  const auto* const found = std::ranges::find(kNames, mr::FoldCase(typed));
  if (found != kNames.end()) return static_cast<How>(found - kNames.begin());
  job.RefuseParam("how", "inner, left, full, semi or anti; for a right join, swap the inputs");
  return How::kInner;
}

}  // namespace

int64_t Side::StoredBytes(const mr::Inputs& inputs) const {
  int64_t bytes = 0;
  for (const mr::Piece& file : inputs.files(input)) bytes += file.length;
  return bytes;
}

JoinSides::JoinSides(mr::JobSettings& job) : left(job, "left"), right(job, "right") {
  job.AddInput(left.input, "The table whose columns come first");
  job.AddInput(right.input, "The table to match it with");
  DeclareKeys(job);
  how = HowParam(job);
  left.writes_unmatched = how == How::kLeft || how == How::kFull || how == How::kAnti;
  right.writes_unmatched = how == How::kFull;
  DeclareOutput(job);
  DeclareFilters(job);
}

void JoinSides::DeclareKeys(mr::JobSettings& job) {
  for (const std::string& item :
       ListParam(job, "on", "The columns to match: COLUMN or LEFT=RIGHT, with commas between")) {
    const size_t equals = FindUnquoted(item, "=");
    left.keys.push_back(left.rows.Column(item.substr(0, equals)));
    right.keys.push_back(
        right.rows.Column(equals == std::string::npos ? item : item.substr(equals + 1)));
  }
  if (left.keys.empty())
    job.Refuse("say which columns must match, as in --on id or --on customer=id");
}

void JoinSides::DeclareOutput(mr::JobSettings& job) {
  const mr::TableFormat format = job.FormatParam(left.rows.format());
  keeps_lines_ = !writes_pairs() && left.rows.is_json() && format == mr::TableFormat::kJsonLines;
  if (!keeps_lines_) left.written = left.rows.AllColumns();
  names_ = NamesOf(left.rows, left.written);
  right.first_column = names_.size();
  for (const int key : left.keys) left_key_places_.push_back(left.rows.PlaceOf(key));

  if (writes_pairs()) right.written = right.rows.AllColumns();
  std::erase_if(right.written, [&](int column) {
    for (size_t i = 0; i < right.keys.size(); ++i) {
      // An unmatched right row's key goes in left's column, so it stays if left has none.
      const bool is_needed = how == How::kFull && !left.rows.PlaceOf(left.keys[i]);
      if (!is_needed && right.rows.PlaceOf(right.keys[i]) == right.rows.PlaceOf(column))
        return true;
    }
    return false;
  });
  std::unordered_set<std::string> taken;
  for (const std::string& name : names_) taken.insert(mr::FoldCase(name));
  const std::unordered_set<std::string> of_left = taken;
  for (const int column : right.written) taken.insert(mr::FoldCase(right.rows.name(column)));
  for (std::string& name : NamesOf(right.rows, right.written)) {
    if (of_left.contains(mr::FoldCase(name))) {
      while (!taken.insert(mr::FoldCase(name += kRightSuffix)).second) continue;
    }
    names_.push_back(name);
  }
  width_ = names_.size();
  format_ = &job.Columns(names_, format,
                         left.rows.has_header() || (writes_pairs() && right.rows.has_header()));

  gathered_.assign(right.written.size(), {{}, mr::Cell::kNull});
  AppendGathered(right.first_column, empty_right_half);
}

// A condition is on a row of the output, and each side tests its own columns. Under semi and anti,
// one on right's columns picks the rows to match with.
void JoinSides::DeclareFilters(mr::JobSettings& job) {
  std::vector<Condition> conditions = Condition::FromParams(job);
  if (!left.rows.is_surveyed() || !right.rows.is_surveyed()) return;
  for (Condition& condition : conditions) {
    const std::optional<int> of_right = FindInRight(condition.column);
    Side& side = of_right ? right : left;
    const int column = of_right ? *of_right : left.rows.Column(condition.column);
    const auto is_same = [&](int key) {
      return key == column ||
             (side.rows.PlaceOf(key) && side.rows.PlaceOf(key) == side.rows.PlaceOf(column));
    };
    const auto key = std::ranges::find_if(side.keys, is_same);
    Side& other = of_right ? left : right;
    if (key != side.keys.end() && how == How::kFull) {
      other.filter.Add(other.keys[key - side.keys.begin()], condition);
    } else if (writes_pairs() && !condition.HoldsForText("")) {
      other.writes_unmatched = false;
    }
    side.filter.Add(column, std::move(condition));
  }
}

std::optional<int> JoinSides::FindInRight(const std::string& typed) {
  if (left.rows.Has(typed)) return std::nullopt;
  const std::string wanted = mr::FoldCase(typed.substr(0, typed.find_last_not_of(' ') + 1));
  for (size_t i = 0; i < right.written.size(); ++i) {
    const size_t place = right.first_column + i;
    if (wanted == std::to_string(place + 1) || wanted == mr::FoldCase(names_[place]))
      return right.written[i];
  }
  return right.rows.Has(typed) ? std::optional(right.rows.Column(typed)) : std::nullopt;
}

bool JoinSides::AppendGathered(size_t first_column, Buffer& half) {
  char* const end = format_->Write(half.Reserve(format_->MaxBytes(first_column, gathered_)),
                                   first_column, gathered_);
  if (end != nullptr) half.Commit(end);
  return end != nullptr;
}

size_t JoinSides::MaxHalfBytes(const Side& side, const mr::RowCursor& row) {
  if (keeps_lines_ && &side == &left) return row.line().size();
  const std::vector<int>& columns = side.written;
  if (!columns.empty() && columns.back() - columns.front() + 1 == std::ssize(columns)) {
    half_ = {&row.cell(columns.front()), columns.size()};
  } else {
    gathered_.resize(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) gathered_[i] = row.cell(columns[i]);
    half_ = gathered_;
  }
  return format_->MaxBytes(side.first_column, half_);
}

char* JoinSides::WriteHalf(char* to, const Side& side, mr::RowCursor& row) {
  if (keeps_lines_ && &side == &left) {
    if (row.is_json()) return WritePadded(to, row.line());
    row.Reject("want a JSON object, as the first file has");
    return nullptr;
  }
  to = format_->WritePadded(to, side.first_column, half_);
  if (to == nullptr) row.Reject(mr::RowFormat::kNotUtf8);
  return to;
}

bool JoinSides::AppendLeftHalfFor(mr::RowCursor& right_row, Buffer& half) {
  gathered_.assign(left.written.size(), {{}, mr::Cell::kNull});
  for (size_t i = 0; i < left_key_places_.size(); ++i) {
    if (left_key_places_[i]) gathered_[*left_key_places_[i]] = right_row.cell(right.keys[i]);
  }
  if (AppendGathered(0, half)) return true;
  right_row.Reject(mr::RowFormat::kNotUtf8);
  return false;
}

}  // namespace millrace::tables
