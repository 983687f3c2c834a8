// The records that a join shuffles. Mappers write each row's half of the output as its value. Its
// key is the row's key, kEndOfCells, a salt if that key is hot, and a Kind.
#pragma once

#include <mr/rows.h>

#include <string_view>

#include "jobs/tables/bytes/key_bytes.h"
#include "jobs/tables/join/join_sides.h"

namespace millrace::tables {

// In the order in which a reducer that sorts must meet them.
enum Kind : char {
  kRightMark,  // No row to write, but the key has one: `where` dropped it, or it has another salt.
  kRight,
  kRightCopy,  // One of a row's copies under a hot key's salts. It is never written as unmatched.
  kLeftMark,
  kLeft,
  kLeftCopy,
  kFinished,  // A whole row of the output. Its key is only a salt.
};

inline Kind KindOf(std::string_view key) { return static_cast<Kind>(key.back()); }
inline bool IsRight(std::string_view key) { return KindOf(key) < kLeftMark; }
// What records that match have in common.
inline std::string_view MatchOf(std::string_view key) { return {key.data(), key.size() - 1}; }

// Makes records of the rows of one side.
class SideReader {
 public:
  SideReader(JoinSides& sides, Side& side, mr::Task& task, mr::Lines& lines)
      : sides_(sides), side_(side), is_left_(&side == &sides.left), row_(side.rows, task, lines) {}

  // False if the current line gives no record. Otherwise, Write or Make must follow.
  bool Read() {
    if (!row_.Read()) return false;
    has_key_ = std::ranges::none_of(side_.keys, [&](int key) { return row_[key].empty(); });
    is_kept_ = side_.filter.Keeps(row_);
    if (!has_key_) return is_kept_ && side_.writes_unmatched;
    // A row that `where` drops still keeps the rows that it matches from being written as
    // unmatched.
    return is_kept_ ||
           (sides_.writes_pairs() && (is_left_ ? sides_.right : sides_.left).writes_unmatched);
  }

  // Whether the record is a plain row, for Write.
  bool is_plain() const { return has_key_ && is_kept_ && (is_left_ || !side_.writes_unmatched); }
  size_t MaxBytes() { return MaxKeyBytes(row_, side_.keys) + 2 + sides_.MaxHalfBytes(side_, row_); }
  // As Emitter::EmitInPlace wants. It gives no record if it has rejected the row.
  std::pair<char*, char*> Write(char* to) {
    to = WriteKey(to, row_, side_.keys);
    *to++ = kEndOfCells;
    *to++ = is_left_ ? kLeft : kRight;
    return {to, sides_.WriteHalf(to, side_, row_)};
  }

  // Sets key() and value(), or returns false having rejected the row.
  bool Make();
  std::string_view key() const { return key_.view(); }
  std::string_view value() const { return value_.view(); }

 private:
  bool MakeHalves();
  bool MakeFinished();

  JoinSides& sides_;
  Side& side_;
  const bool is_left_;
  mr::RowCursor row_;
  bool has_key_ = false, is_kept_ = false;
  char next_salt_ = 0;
  Buffer key_, value_, other_half_;
};

}  // namespace millrace::tables
