// Joins two tables on equal cells. Both sides are dealt into buckets by their keys, and reducers
// match them. If one side is small, a survey gives it to every mapper instead, and nothing is
// shuffled.
#include "jobs/tables/join/held_rows.h"
#include "jobs/tables/join/hot_keys.h"
#include "jobs/tables/join/match_rows.h"
#include "jobs/tables/rows/lists.h"

namespace millrace::tables {
namespace {

constexpr int64_t kSmallSideBytes = 2 << 20;

[[gnu::flatten]] void MapBothSides(JoinSides& sides, std::string_view hot_keys, mr::Task& task,
                                   mr::Lines& lines, Salter::Emitter& out) {
  SideReader left(sides, sides.left, task, lines), right(sides, sides.right, task, lines);
  Salter salter(sides, hot_keys, out);
  SideReader* reader = nullptr;
  int file_number = -1;
  while (lines.Next()) {
    if (file_number != lines.file_number()) {
      file_number = lines.file_number();
      reader = lines.input() == sides.left.input ? &left : &right;
    }
    if (!reader->Read()) continue;
    if (hot_keys.empty() && reader->is_plain()) {
      out.EmitInPlace(reader->MaxBytes(), [&](char* to) { return reader->Write(to); });
    } else if (reader->Make()) {
      salter.Emit(reader->key(), reader->value());
    }
  }
}

void DeclareShuffle(TableJob& job, const std::shared_ptr<JoinSides>& sides) {
  const std::optional<std::string_view> hot_keys = job.Survey(
      [sides](mr::Task& task, mr::Inputs& inputs) { return FindHotKeys(*sides, task, inputs); });
  job.MapTask([sides, hot_keys](auto&... task) { MapBothSides(*sides, *hot_keys, task...); });
  job.GroupByPrefix([](std::string_view key) { return MatchOf(key).size(); });
  job.ReduceBuckets(IsRight, [sides](mr::Task&, auto&... task) { MatchBuckets(*sides, task...); });
  job.ReduceTask([sides](mr::Task&, auto&... task) { MatchSorted(*sides, task...); });
}

// The first letter of a small side's name and then its records, or "" if there is no such side.
std::string ReadSmallSide(JoinSides& sides, mr::Task& task, mr::Inputs& inputs) {
  for (Side* const side : {&sides.right, &sides.left}) {
    // A side cannot go to every mapper if it matters whether its rows match anything at all, since
    // each mapper sees only part of the other side.
    if (sides.how == How::kFull || (side == &sides.left && sides.how != How::kInner)) continue;
    if (side->StoredBytes(inputs) > kSmallSideBytes) continue;
    mr::Lines lines = inputs.Read(side->input);
    SideReader reader(sides, *side, task, lines);
    Buffer records;
    records.Append(side->input[0]);
    while (records.size() <= kSmallSideBytes && lines.Next()) {
      if (!reader.Read() || !reader.Make()) continue;
      records.AppendSized(reader.key());
      records.AppendSized(reader.value());
    }
    if (records.size() <= kSmallSideBytes) return std::string(records.view());
  }
  return "";
}

HeldRows HoldSmallSide(std::string_view records) {
  Buffer padded;
  padded.Append(records);
  HeldRows held;
  for (records = padded.view(); !records.empty();) {
    const std::string_view key = TakeSized(records);
    held.Add(key, TakeSized(records));
  }
  return held;
}

void DeclareBroadcast(TableJob& job, const std::shared_ptr<JoinSides>& sides,
                      std::string_view small_side) {
  job.Reducers(0);
  job.MapTask([sides, small_side](mr::Task& task, mr::Lines& lines, auto& out) {
    const bool holds_left = small_side[0] == sides->left.input[0];
    HeldRows held = HoldSmallSide(small_side.substr(1));
    SideReader small(*sides, holds_left ? sides->left : sides->right, task, lines);
    SideReader large(*sides, holds_left ? sides->right : sides->left, task, lines);
    const auto write = [&](std::string_view left, std::string_view right) {
      out.EmitInPlace(JoinSides::MaxRowBytes(left, right), [&](char* to) {
        to = sides->WriteRow(to, left, right);
        return std::pair(to, to);
      });
    };
    while (lines.Next()) {
      // The small side is read again only so that its bad records are reported.
      if (small.Read()) small.Make();
      if (!large.Read() || !large.Make()) continue;
      const Kind kind = KindOf(large.key());
      if (kind == kFinished) {
        out.Emit(large.value());
        continue;
      }
      const HeldRows::Chain* const chain = held.Find(large.key());
      if (!holds_left) {
        MatchLeftRow(
            *sides, kind, large.value(), chain != nullptr,
            [&](auto visit) { held.ForEachRow(*chain, visit); }, write);
      } else if (chain != nullptr) {
        held.ForEachRow(*chain, [&](std::string_view left) { write(left, large.value()); });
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
