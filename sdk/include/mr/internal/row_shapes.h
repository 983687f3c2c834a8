// Short rows come in few shapes: lines that differ only in their digits. Once one line of a shape
// has been read with care, the others need no splitting, and their digits are at known places.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "mr/internal/ports.h"
#include "mr/internal/quick_cells.h"

namespace mr::internal {

class Kind;

struct CellShape {
  uint8_t at = 0;
  uint8_t size = 0;  // 0 for an optional cell that has no value.
  char unit = 0;
  DatePlaces date;
  DecimalPlaces decimal;
};

// The shapes met so far in one file. Every line needs kSlack.
class RowShapes {
 public:
  using RowStencil = Stencil<48>;

  struct Cell {
    const Kind* kind;
    std::string_view text;     // Within the line; empty if it has no value.
    const Spelling* spelling;  // As learnt from it.
  };

  explicit RowShapes(size_t columns) : columns_(columns) { Forget(); }

  static constexpr size_t kUnseen = 0;     // The line should be read with care, and then learnt.
  static constexpr size_t kShapeless = 1;  // It has no shape that is kept.

  // Returns the line's shape, or one of the above.
  MR_INLINE size_t Find(std::string_view line) const {
    if (line.size() - 1 >= RowStencil::kMaxBytes) [[unlikely]] {
      return kShapeless;
    }
    const size_t shape = index_[SlotOf(line)];
    if (stencils_[shape].Fits(line)) [[likely]] {
      if (shape <= kShapeless) __builtin_unreachable();
      return shape;
    }
    return shape == kUnseen ? kUnseen : kShapeless;
  }
  // The same for the current one of `lines`. Shapes are found for many lines at once: the processor
  // overlaps those searches far better than it does one with the reading of the line before.
  // REQUIRES: it is called once for each line.
  MR_INLINE size_t FindNext(const LinePort& lines) {
    if (next_ == found_) [[unlikely]] {
      FindAhead(lines);
    }
    const size_t shape = ahead_[next_++];
    return __builtin_expect(shape != kUnseen, 1) ? shape : FindAgain(lines.line());
  }
  template <size_t kColumns>
  MR_INLINE const CellShape* cells(size_t shape) const {
    return &cells_[shape * kColumns];
  }

  // If the line was kUnseen, it is not from now on. With no cells, it becomes kShapeless.
  void Learn(std::string_view line, std::span<const Cell> cells);
  void Forget();

 private:
  static constexpr int kSlotBits = 12;

  // By its size, and by which of its first 32 bytes are digits.
  MR_INLINE static size_t SlotOf(std::string_view line) {
    const auto digits = [&](size_t at) MR_INLINE {
      const Bytes16 moved = Load<Bytes16>(line.data() + at) + (0x80 - '0');
      return MaskOf(std::bit_cast<Signed16>(moved) < INT8_MIN + 10);
    };
    const uint64_t key = (digits(0) | digits(16) << 16) << (64 - line.size()) >> 16;
    return (key * 64 + line.size()) * 0x9E3779B97F4A7C15 >> (64 - kSlotBits);
  }

  void FindAhead(const LinePort& lines);
  size_t FindAgain(std::string_view line) const;  // Its shape may have been learnt since.

  std::array<uint16_t, 64> ahead_;
  size_t next_ = 0, found_ = 0;  // In that.
  size_t columns_;
  std::vector<RowStencil> stencils_;
  std::vector<CellShape> cells_;
  std::array<uint16_t, 1 << kSlotBits> index_;
};

// Each reads a cell of a line that has its shape, and returns false for a value that needs care.

MR_INLINE inline bool ReadShaped(const char* line, const CellShape& shape, const Spelling&,
                                 std::string_view& text) {
  text = {line + shape.at, shape.size};
  return true;
}

MR_INLINE inline bool ReadShaped(const char* line, const CellShape& shape, const Spelling& spelling,
                                 int64_t& number) {
  return ReadQuickly({line + shape.at, shape.size}, spelling, number);
}

MR_INLINE inline bool ReadShaped(const char* line, const CellShape& shape, const Spelling&,
                                 Count& count) {
  count.digits = {line + shape.at, shape.size};
  ReadDigits(count.digits, count.value);  // The stencil has checked them.
  return true;
}

MR_INLINE inline bool ReadShaped(const char* line, const CellShape& shape, const Spelling&,
                                 double& number) {
  number = shape.decimal.Read(line + shape.at);
  return true;
}

MR_INLINE inline bool ReadShaped(const char* line, const CellShape& shape, const Spelling&,
                                 Date& date) {
  return shape.date.Read(line + shape.at, date);
}

template <class T>
MR_INLINE inline bool ReadShaped(const char* line, const CellShape& shape, const Spelling& spelling,
                                 std::optional<T>& value) {
  return shape.size == 0 || ReadShaped(line, shape, spelling, value.emplace());
}

}  // namespace mr::internal
