#include "mr/internal/row_shapes.h"

#include "sdk/table/cells/cursor.h"
#include "sdk/table/kinds/kind.h"

namespace mr::internal {
namespace {

constexpr size_t kMaxShapes = 512;

}  // namespace

void RowShapes::Forget() {
  next_ = found_ = 0;
  index_.fill(kUnseen);
  stencils_.resize(kShapeless + 1);  // A new stencil fits no line.
  cells_.resize(stencils_.size() * columns_);
}

void RowShapes::FindAhead(const LinePort& lines) {
  size_t found = 0;
  const auto find = [&](std::string_view line)
                        MR_INLINE { ahead_[found++] = static_cast<uint16_t>(Find(line)); };
  find(lines.line());
  lines.Preview(ahead_.size() - 1, find);
  next_ = 0;
  found_ = found;
}

size_t RowShapes::FindAgain(std::string_view line) const { return Find(line); }

void RowShapes::Learn(std::string_view line, std::span<const Cell> cells) {
  if (Find(line) != kUnseen) return;
  uint16_t& slot = index_[SlotOf(line)];
  slot = kShapeless;
  if (cells.empty() || stencils_.size() == kMaxShapes) return;

  RowStencil stencil;
  stencil.Trace(line);
  for (size_t at = 0; at < line.size(); ++at) {
    if (IsDigit(line[at])) stencil.Allow(at, '0', '9');
  }
  for (const Cell& cell : cells) {
    CellShape& shape = cells_.emplace_back();
    if (cell.text.empty()) continue;
    shape.at = static_cast<uint8_t>(cell.text.data() - line.data());
    shape.size = static_cast<uint8_t>(cell.text.size());
    if (!cell.kind->Shape(cell.text, *cell.spelling, shape, stencil))
      return cells_.resize(stencils_.size() * columns_);
  }
  slot = static_cast<uint16_t>(stencils_.size());
  stencils_.push_back(stencil);
}

}  // namespace mr::internal
