// What a join's parameters mean, and how it writes each side's half of a row.
#pragma once

#include <mr/rows.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/tables/bytes/buffer.h"
#include "jobs/tables/rows/filter.h"

namespace millrace::tables {

enum class How { kInner, kLeft, kFull, kSemi, kAnti };

struct Side {
  Side(mr::JobSettings& job, std::string input_name)
      : input(std::move(input_name)), rows(job, input) {}

  int64_t StoredBytes(const mr::Inputs& inputs) const;

  std::string input;
  mr::Rows rows;
  std::vector<int> keys = {};
  std::vector<int> written = {};  // Its columns of the output,
  size_t first_column = 0;        // and where they start there.
  Filter filter = {};
  // Whether a row that matches none of the other side is written, given that it passes the filter.
  bool writes_unmatched = false;
};

// A row of the output is a left half and a right half, each already in the output's format.
struct JoinSides {
  // Declares the inputs, the parameters and the output.
  explicit JoinSides(mr::JobSettings& job);

  bool writes_pairs() const { return how != How::kSemi && how != How::kAnti; }

  // Says how much room WriteHalf needs for this row, and must be called first.
  size_t MaxHalfBytes(const Side& side, const mr::RowCursor& row);
  // Returns the half's end, or null having rejected the row. It may scribble on kPadding more.
  char* WriteHalf(char* to, const Side& side, mr::RowCursor& row);
  // For a right row that matches nothing: empty cells, but for its key. False if it was rejected.
  bool AppendLeftHalfFor(mr::RowCursor& right_row, Buffer& half);

  // These make a row of the output, without its line feed. REQUIRES: both halves are padded.
  static size_t MaxRowBytes(std::string_view left_half, std::string_view right_half) {
    return left_half.size() + right_half.size() + mr::RowFormat::kMaxEndBytes;
  }
  char* WriteRow(char* to, std::string_view left_half, std::string_view right_half) const {
    char* const middle = WritePadded(to, left_half);
    return keeps_lines_ ? middle : format_->End(to, WritePadded(middle, right_half), width_);
  }
  void AppendRow(Buffer& row, std::string_view left_half, std::string_view right_half) const {
    row.Commit(WriteRow(row.Reserve(MaxRowBytes(left_half, right_half)), left_half, right_half));
  }

  Side left, right;
  How how = How::kInner;
  Buffer empty_right_half;

 private:
  void DeclareKeys(mr::JobSettings& job);
  void DeclareOutput(mr::JobSettings& job);
  void DeclareFilters(mr::JobSettings& job);
  std::optional<int> FindInRight(const std::string& typed);
  bool AppendGathered(size_t first_column, Buffer& half);

  const mr::RowFormat* format_ = nullptr;
  bool keeps_lines_ = false;  // Left's JSON is written as the line that it was.
  std::vector<std::string> names_;
  std::vector<std::optional<int>> left_key_places_;
  std::vector<mr::Cell> gathered_;
  std::span<const mr::Cell> half_;  // The cells that MaxHalfBytes measured.
  size_t width_ = 0;
};

}  // namespace millrace::tables
