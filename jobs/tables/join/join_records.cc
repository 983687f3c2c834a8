#include "jobs/tables/join/join_records.h"

namespace millrace::tables {

bool SideReader::Make() {
  key_.Clear();
  value_.Clear();
  if (is_kept_ && !MakeHalves()) return false;
  if (!has_key_) return MakeFinished();
  AppendKey(key_, row_, side_.keys);
  key_.Append(kEndOfCells);
  key_.Append(is_left_ ? (is_kept_ ? kLeft : kLeftMark) : (is_kept_ ? kRight : kRightMark));
  return true;
}

// Under `full`, a right row also brings the left half that it gets if it matches nothing.
bool SideReader::MakeHalves() {
  if (!is_left_ && side_.writes_unmatched) {
    other_half_.Clear();
    if (!sides_.AppendLeftHalfFor(row_, other_half_)) return false;
    value_.AppendSized(other_half_.view());
  }
  char* const to = value_.Reserve(sides_.MaxHalfBytes(side_, row_));
  char* const end = sides_.WriteHalf(to, side_, row_);
  if (end != nullptr) value_.Commit(end);
  return end != nullptr;
}

// A row with an empty key matches nothing. Salts spread such rows over all the reducers.
bool SideReader::MakeFinished() {
  std::string_view half = value_.view();
  const std::string_view left = is_left_ ? half : TakeSized(half);
  other_half_.Clear();
  sides_.AppendRow(other_half_, left, is_left_ ? sides_.empty_right_half.view() : half);
  std::swap(value_, other_half_);
  key_.Append(kEndOfCells);
  key_.Append(next_salt_++);
  key_.Append(kFinished);
  return true;
}

}  // namespace millrace::tables
