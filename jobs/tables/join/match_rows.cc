#include "jobs/tables/join/match_rows.h"

#include <array>
#include <span>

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

// Takes the records of one bucket after another. Those of the right side come first in each.
class BucketMatcher {
 public:
  BucketMatcher(const JoinSides& sides, mr::Output& out,
                mr::Emitter<std::string_view, std::string_view>& rest)
      : sides_(sides), out_(out), rest_(rest) {}

  // Takes up to KeyTable::kMostAtOnce.
  [[gnu::flatten]] void Add(std::span<const ByteRecord> records) {
    for (; !records.empty() && !has_overflowed_ && IsRight(records[0].key);
         records = records.subspan(1)) {
      const auto& [key, value] = records[0];
      has_overflowed_ = rights_.memory_bytes() + key.size() + value.size() > kMostHeldBytes;
      if (!has_overflowed_) {
        rights_.Add(key, value);
        continue;
      }
      EmitAll(rights_, rest_);
      rights_.Clear();
      rest_.Emit(key, value);
    }
    if (!has_overflowed_) return Match(records);
    for (const auto& [key, value] : records) rest_.Emit(key, value);
  }

  void EndBucket() {
    if (sides_.right.writes_unmatched) {
      rights_.ForEachKey([&](std::string_view, const HeldRows::Chain& chain) {
        if (chain.is_matched || chain.kind != kRight) return;
        rights_.ForEachRow(
            chain, [&](std::string_view value) { WriteUnmatchedRight(sides_, value, out_); });
      });
    }
    rights_.Clear();
    has_overflowed_ = false;
  }

 private:
  void Match(std::span<const ByteRecord> records) {
    std::array<HeldRows::Chain*, KeyTable::kMostAtOnce> chains;
    rights_.FindAll(records, chains.data());
    const auto write = RowWriter(sides_, out_);
    for (size_t i = 0; i < records.size(); ++i) {
      const Kind kind = KindOf(records[i].key);
      if (kind == kFinished) [[unlikely]] {
        out_.Line(records[i].value);
        continue;
      }
      HeldRows::Chain* const chain = chains[i];
      if (chain != nullptr) chain->is_matched = true;
      if (kind == kLeftMark) continue;
      MatchLeftRow(
          sides_, kind, records[i].value, chain != nullptr,
          [&](auto visit) { rights_.ForEachRow(*chain, visit); }, write);
    }
  }

  const JoinSides& sides_;
  mr::Output& out_;
  mr::Emitter<std::string_view, std::string_view>& rest_;
  HeldRows rights_;
  bool has_overflowed_ = false;  // The rest of the bucket goes to rest_.
};

}  // namespace

void MatchBuckets(const JoinSides& sides, JoinGroups& buckets, mr::Output& out,
                  mr::Emitter<std::string_view, std::string_view>& rest) {
  static_assert(JoinGroups::kBatchRecords <= KeyTable::kMostAtOnce);
  BucketMatcher matcher(sides, out, rest);
  buckets.ForEachBatch([&](std::span<const ByteRecord> records, bool starts_bucket) {
    if (starts_bucket) matcher.EndBucket();
    matcher.Add(records);
  });
  matcher.EndBucket();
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
