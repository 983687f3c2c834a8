// What the survey returns is, for each hot key, the Kind of the rows to spread and then the key's
// MatchOf, with its size before it.
#include "jobs/tables/join/hot_keys.h"

#include <array>

namespace millrace::tables {
namespace {

constexpr int kSalts = 256;
constexpr int64_t kSamplePieces = 16;
constexpr int64_t kLeastBytesToSample = 2 << 20;
// A hot key has at least one in this many of the sample's bytes, and this many of its rows. With
// that many, copying the other side's rows costs at most twice what writing their pairs does.
constexpr size_t kHotShare = 64;
constexpr size_t kLeastHotRows = kSalts / 2;
// A piece ends with a whole line, however long.
constexpr size_t kMostSampledKeyBytes = 1 << 10;

}  // namespace

std::string FindHotKeys(JoinSides& sides, mr::Task& task, mr::Inputs& inputs) {
  const int64_t total_bytes = sides.left.StoredBytes(inputs) + sides.right.StoredBytes(inputs);
  if (total_bytes < kLeastBytesToSample) return "";
  struct Tally {
    size_t rows = 0, bytes = 0;
  };
  KeyTable keys;
  std::vector<std::array<Tally, 2>> tallies;  // Left and right.
  size_t sampled_bytes = 0;
  for (Side* const side : {&sides.left, &sides.right}) {
    const int64_t pieces =
        (side->StoredBytes(inputs) * kSamplePieces + total_bytes - 1) / total_bytes;
    mr::Lines lines = inputs.Sample(side->input, static_cast<int>(pieces));
    SideReader reader(sides, *side, task, lines);
    // A compressed file's piece may hold any amount of text.
    for (const size_t most = sampled_bytes + (static_cast<size_t>(pieces) << 16);
         sampled_bytes < most && lines.Next();) {
      sampled_bytes += lines.current().size() + 1;
      if (!reader.Read() || !reader.Make() || reader.key().size() > kMostSampledKeyBytes) continue;
      const Kind kind = KindOf(reader.key());
      if (kind != kLeft && kind != kRight) continue;
      const uint32_t number = keys.Add(MatchOf(reader.key()));
      if (number == tallies.size()) tallies.emplace_back();
      Tally& tally = tallies[number][kind == kRight];
      ++tally.rows;
      tally.bytes += lines.current().size() + 1;
    }
  }
  Buffer hot;
  for (uint32_t number = 0; number < keys.size(); ++number) {
    const auto& [left, right] = tallies[number];
    const Tally& most = right.rows > left.rows ? right : left;
    if (most.rows < kLeastHotRows || most.bytes * kHotShare < sampled_bytes) continue;
    hot.Append(&most == &right && sides.writes_pairs() ? kRight : kLeft);
    hot.AppendSized(keys.key(number));
  }
  return std::string(hot.view());
}

Salter::Salter(const JoinSides& sides, std::string_view hot_keys, Emitter& out)
    : writes_pairs_(sides.writes_pairs()), out_(out) {
  Buffer padded;
  padded.Append(hot_keys);
  for (std::string_view rest = padded.view(); !rest.empty();) {
    hot_.push_back({.spreads_right = rest[0] == kRight});
    rest.remove_prefix(1);
    keys_.Add(TakeSized(rest));
  }
}

void Salter::Emit(std::string_view key, std::string_view value) {
  const std::optional<uint32_t> number = keys_.Find(MatchOf(key));
  if (!number) return out_.Emit(key, value);
  HotKey& hot = hot_[*number];
  const bool is_right = IsRight(key);
  const Kind kind = KindOf(key);
  // Whether a row is matched must not depend on its salt.
  if (!std::exchange(hot.has_marked[is_right], true)) {
    for (int salt = 0; salt < kSalts; ++salt)
      EmitSalted(key, salt, is_right ? kRightMark : kLeftMark, "");
  }
  if (kind != kLeft && (kind != kRight || !writes_pairs_)) return;
  if (is_right == hot.spreads_right) return EmitSalted(key, hot.next_salt++, kind, value);
  EmitSalted(key, 0, kind, value);
  for (int salt = 1; salt < kSalts; ++salt)
    EmitSalted(key, salt, is_right ? kRightCopy : kLeftCopy, value);
}

void Salter::EmitSalted(std::string_view key, int salt, Kind kind, std::string_view value) {
  out_.EmitInPlace(key.size() + 1 + value.size(), [&](char* to) {
    to = WriteShortPadded(to, MatchOf(key));
    *to++ = static_cast<char>(salt);
    *to++ = kind;
    return std::pair(to, value.empty() ? to : WritePadded(to, value));
  });
}

}  // namespace millrace::tables
