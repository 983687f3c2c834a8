#include "jobs/tables/join/match_rows.h"

#include "jobs/tables/join/held_rows.h"
#include "jobs/tables/join/spooled_rows.h"

namespace millrace::tables {
namespace {

// Not a share of the task's memory, so that the rows come in the same order on any cluster. The
// smallest task can spare it.
constexpr size_t kMostHeldBytes = 3 << 20;

auto RowWriter(const JoinSides& sides, mr::Output& out) {
  return [&](std::string_view left, std::string_view right) {
    out.LineInPlace(JoinSides::MaxRowBytes(left, right),
                    [&](char* to) { return sides.WriteRow(to, left, right); });
  };
}

[[gnu::noinline]] void WriteUnmatchedRight(const JoinSides& sides, std::string_view value,
                                           mr::Output& out) {
  const std::string_view left = TakeSized(value);
  RowWriter(sides, out)(left, value);
}

[[gnu::noinline]] void EmitAll(const HeldRows& rights,
                               mr::Emitter<std::string_view, std::string_view>& out) {
  std::string key;
  rights.ForEachKey([&](std::string_view match, const HeldRows::Chain& chain) {
    key.assign(match).push_back(chain.kind);
    if (chain.kind == kRightMark) out.Emit(key, "");
    rights.ForEachRow(chain, [&](std::string_view value) { out.Emit(key, value); });
  });
}

}  // namespace

[[gnu::flatten]] void MatchBuckets(const JoinSides& sides, JoinGroups& buckets, mr::Output& out,
                                   mr::Emitter<std::string_view, std::string_view>& rest) {
  const auto write = RowWriter(sides, out);
  HeldRows rights;
  for (auto& bucket : buckets) {
    rights.Clear();
    for (const auto& [key, value] : bucket) {
      const Kind kind = KindOf(key);
      if (kind == kFinished) [[unlikely]] {
        out.Line(value);
      } else if (!IsRight(key)) {
        HeldRows::Chain* const chain = rights.Find(key);
        if (chain != nullptr) chain->is_matched = true;
        if (kind == kLeftMark) continue;
        MatchLeftRow(
            sides, kind, value, chain != nullptr,
            [&](auto visit) { rights.ForEachRow(*chain, visit); }, write);
      } else if (rights.memory_bytes() + key.size() + value.size() <= kMostHeldBytes) {
        rights.Add(key, value);
      } else {
        EmitAll(rights, rest);
        rights.Clear();
        do {
          rest.Emit(bucket.current().key, bucket.current().value);
        } while (bucket.Next());
        break;
      }
    }
    if (!sides.right.writes_unmatched) continue;
    rights.ForEachKey([&](std::string_view, const HeldRows::Chain& chain) {
      if (chain.is_matched || chain.kind != kRight) return;
      rights.ForEachRow(chain,
                        [&](std::string_view value) { WriteUnmatchedRight(sides, value, out); });
    });
  }
}

void MatchSorted(const JoinSides& sides, JoinGroups& groups, mr::Output& out) {
  SpooledRows rights(out.task());
  Buffer match;
  bool has_left = false, has_right = false, has_copies = false;
  const auto end_key = [&] {
    if (!has_left && !has_copies && sides.right.writes_unmatched) {
      rights.ForEach([&](std::string_view value) { WriteUnmatchedRight(sides, value, out); });
    }
    rights.Clear();
    has_left = has_right = has_copies = false;
  };
  for (const auto& [key, value] : groups.records()) {
    if (!ArePaddedEqual(MatchOf(key), match.view())) {
      end_key();
      match.AssignShortPadded(MatchOf(key));
    }
    const Kind kind = KindOf(key);
    (IsRight(key) ? has_right : has_left) = true;
    if (kind == kLeft || kind == kLeftCopy) {
      MatchLeftRow(
          sides, kind, value, has_right, [&](auto visit) { rights.ForEach(visit); },
          RowWriter(sides, out));
    } else if ((kind == kRight || kind == kRightCopy) && sides.writes_pairs()) {
      has_copies = kind == kRightCopy;
      rights.Add(value);
    } else if (kind == kFinished) {
      out.Line(value);
    }
  }
  end_key();
}

}  // namespace millrace::tables
