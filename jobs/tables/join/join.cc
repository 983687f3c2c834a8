// Joins two tables on equal cells.
//
// Mappers write each row's half of the output. A record's key is the row's key, kEndOfCells and a
// Kind, so a reducer meets the right rows of a key first, spools them, and streams the left rows
// past. If one side is small, a survey gives it to every mapper instead, and nothing is shuffled.
#include "jobs/tables/bytes/key_bytes.h"
#include "jobs/tables/bytes/key_table.h"
#include "jobs/tables/join/join_sides.h"
#include "jobs/tables/join/spooled_rows.h"
#include "jobs/tables/rows/lists.h"

namespace millrace::tables {
namespace {

constexpr int64_t kSmallSideBytes = 2 << 20;

// A row that `where` drops still keeps the rows that it matches from being written as unmatched.
enum Kind : char { kDroppedRight, kRight, kDroppedLeft, kLeft, kFinished };

// Reads the rows of one side.
class SideReader {
 public:
  SideReader(JoinSides& sides, Side& side, mr::Task& task, mr::Lines& lines)
      : sides_(sides), side_(side), is_left_(&side == &sides.left), row_(side.rows, task, lines) {}

  // False if the current line gives no record.
  bool Read() {
    if (!row_.Read()) return false;
    const bool has_key =
        std::ranges::none_of(side_.keys, [&](int key) { return row_[key].empty(); });
    const bool is_kept = side_.filter.Keeps(row_);
    key_.Clear();
    value_.Clear();
    if (!has_key) return is_kept && side_.writes_unmatched && ReadUnmatched();
    if (!is_kept &&
        (!sides_.writes_pairs() || !(is_left_ ? sides_.right : sides_.left).writes_unmatched))
      return false;
    if (is_kept && !ReadHalves()) return false;
    AppendKey(key_, row_, side_.keys);
    EndKey(is_left_ ? (is_kept ? kLeft : kDroppedLeft) : (is_kept ? kRight : kDroppedRight));
    return true;
  }

  std::string_view key() const { return key_.view(); }
  std::string_view value() const { return value_.view(); }

 private:
  // Under `full`, a right row also brings the left half that it gets if it matches nothing.
  bool ReadHalves() {
    if (!is_left_ && side_.writes_unmatched) {
      other_half_.Clear();
      if (!sides_.AppendLeftHalfFor(row_, other_half_)) return false;
      value_.AppendSized(other_half_.view());
    }
    return sides_.AppendHalf(side_, row_, value_);
  }

  bool ReadUnmatched() {
    if (!ReadHalves()) return false;
    std::string_view half = value_.view();
    const std::string_view left_half = is_left_ ? half : TakeSized(half);
    other_half_.Clear();
    other_half_.Append(sides_.Join(left_half, is_left_ ? sides_.empty_right_half.view() : half));
    std::swap(value_, other_half_);
    EndKey(kFinished);
    return true;
  }

  void EndKey(Kind kind) {
    key_.Append(kEndOfCells);
    key_.Append(kind);
  }

  JoinSides& sides_;
  Side& side_;
  const bool is_left_;
  mr::RowCursor row_;
  Buffer key_, value_, other_half_;
};

Kind KindOf(std::string_view key) { return static_cast<Kind>(key.back()); }
std::string_view CellsOf(std::string_view key) { return {key.data(), key.size() - 2}; }

// Gives `write` the rows for one left row. `for_each_right` visits the halves of the right rows
// that it matches and `where` keeps.
template <class ForEach, class Write>
void JoinLeftRow(JoinSides& sides, std::string_view half, bool is_matched, ForEach for_each_right,
                 Write write) {
  if (!is_matched) {
    if (sides.left.writes_unmatched) write(sides.Join(half, sides.empty_right_half.view()));
  } else if (sides.writes_pairs()) {
    for_each_right([&](std::string_view right) {
      if (sides.right.writes_unmatched) TakeSized(right);
      write(sides.Join(half, right));
    });
  } else if (sides.how == How::kSemi) {
    write(sides.Join(half, sides.empty_right_half.view()));
  }
}

void JoinSorted(JoinSides& sides, mr::Records<std::string_view, std::string_view> records,
                mr::Output& out) {
  SpooledRows rights(out.task());
  Buffer cells;
  bool has_left = false, has_right = false;
  const auto end_key = [&] {
    if (!has_left && sides.right.writes_unmatched) {
      rights.ForEach([&](std::string_view right) {
        const std::string_view left = TakeSized(right);
        out.Line(sides.Join(left, right));
      });
    }
    rights.Clear();
    has_left = has_right = false;
  };
  for (const auto& [key, value] : records) {
    if (!ArePaddedEqual(CellsOf(key), cells.view())) {
      end_key();
      cells.Clear();
      cells.AppendPadded(CellsOf(key));
    }
    const Kind kind = KindOf(key);
    (kind <= kRight ? has_right : has_left) = true;
    if (kind == kLeft) {
      JoinLeftRow(
          sides, value, has_right, [&](auto visit) { rights.ForEach(visit); },
          [&](std::string_view line) { out.Line(line); });
    } else if (kind == kRight && sides.writes_pairs()) {
      rights.Add(value);
    } else if (kind == kFinished) {
      out.Line(value);
    }
  }
  end_key();
}

void DeclareShuffle(TableJob& job, const std::shared_ptr<JoinSides>& sides) {
  job.MapTask([sides](mr::Task& task, mr::Lines& lines, auto& out) {
    SideReader left(*sides, sides->left, task, lines), right(*sides, sides->right, task, lines);
    while (lines.Next()) {
      if (left.Read()) {
        out.Emit(left.key(), left.value());
      } else if (right.Read()) {
        out.Emit(right.key(), right.value());
      }
    }
  });
  job.GroupByPrefix([](std::string_view key) { return key.size() - 1; });
  job.ReduceTask([sides](mr::Task&, auto& groups, mr::Output& out) {
    JoinSorted(*sides, groups.records(), out);
  });
}

// The first letter of a small side's name and then its records, or "" if there is no such side.
std::string ReadSmallSide(JoinSides& sides, mr::Task& task, mr::Inputs& inputs) {
  for (Side* const side : {&sides.right, &sides.left}) {
    // A side cannot go to every mapper if it matters whether its rows match anything at all, since
    // each mapper sees only part of the other side.
    if (sides.how == How::kFull || (side == &sides.left && sides.how != How::kInner)) continue;
    int64_t stored_bytes = 0;
    for (const mr::Piece& file : inputs.files(side->input)) stored_bytes += file.length;
    if (stored_bytes > kSmallSideBytes) continue;
    mr::Lines lines = inputs.Read(side->input);
    SideReader reader(sides, *side, task, lines);
    Buffer records;
    records.Append(side->input[0]);
    while (records.size() <= kSmallSideBytes && lines.Next()) {
      if (!reader.Read()) continue;
      records.AppendSized(reader.key());
      records.AppendSized(reader.value());
    }
    if (records.size() <= kSmallSideBytes) return std::string(records.view());
  }
  return "";
}

// The halves of a small side's rows, by key.
class HeldRows {
 public:
  explicit HeldRows(std::string_view packed) {
    records_.Append(packed);
    std::string_view records = records_.view();
    while (!records.empty()) {
      const std::string_view key = TakeSized(records), half = TakeSized(records);
      const uint32_t number = keys_.Add(CellsOf(key));
      if (number == chains_.size()) chains_.emplace_back();
      if (KindOf(key) == kDroppedRight) continue;
      Chain& chain = chains_[number];
      (chain.last == kNone ? chain.first : rows_[chain.last].next) =
          static_cast<uint32_t>(rows_.size());
      chain.last = static_cast<uint32_t>(rows_.size());
      rows_.push_back({half});
    }
  }

  std::optional<uint32_t> Find(std::string_view cells) const { return keys_.Find(cells); }

  template <class Visit>
  void ForEach(uint32_t key, Visit visit) const {
    for (uint32_t row = chains_[key].first; row != kNone; row = rows_[row].next)
      visit(rows_[row].half);
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  struct Chain {
    uint32_t first = kNone, last = kNone;
  };
  struct Row {
    std::string_view half;
    uint32_t next = kNone;
  };

  Buffer records_;
  KeyTable keys_;
  std::vector<Chain> chains_;
  std::vector<Row> rows_;
};

void DeclareBroadcast(TableJob& job, const std::shared_ptr<JoinSides>& sides,
                      std::string_view small_side) {
  job.Reducers(0);
  job.MapTask([sides, small_side](mr::Task& task, mr::Lines& lines, auto& out) {
    const bool holds_left = small_side[0] == sides->left.input[0];
    const HeldRows held(small_side.substr(1));
    SideReader small(*sides, holds_left ? sides->left : sides->right, task, lines);
    SideReader large(*sides, holds_left ? sides->right : sides->left, task, lines);
    const auto write = [&](std::string_view line) { out.Emit(line); };
    while (lines.Next()) {
      // The small side is read again only so that its bad records are reported.
      if (small.Read() || !large.Read()) continue;
      if (KindOf(large.key()) == kFinished) {
        write(large.value());
        continue;
      }
      const std::optional<uint32_t> key = held.Find(CellsOf(large.key()));
      if (!holds_left) {
        JoinLeftRow(
            *sides, large.value(), key.has_value(), [&](auto visit) { held.ForEach(*key, visit); },
            write);
      } else if (key) {
        held.ForEach(*key, [&](std::string_view left) { write(sides->Join(left, large.value())); });
      }
    }
  });
  job.Format([](std::string_view line, std::string_view, mr::Output& out) { out.Line(line); });
}

void Join(TableJob& job) {
  job.Summary("Joins two tables on equal cells");
  job.Repeatable();
  const auto sides = std::make_shared<JoinSides>(job);
  const std::optional<std::string_view> small_side = job.Survey(
      [sides](mr::Task& task, mr::Inputs& inputs) { return ReadSmallSide(*sides, task, inputs); });
  if (small_side && !small_side->empty()) return DeclareBroadcast(job, sides, *small_side);
  DeclareShuffle(job, sides);
}

}  // namespace
}  // namespace millrace::tables

int main(int argc, char** argv) { return mr::Main(argc, argv, millrace::tables::Join); }
