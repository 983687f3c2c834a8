// Text and numbers, and what a kind does unless it knows better.
#include <algorithm>

#include "sdk/table/kinds/kind.h"

namespace mr::internal {
namespace {

class TextKind final : public Kind {
  Evidence evidence() const override { return kNothing; }
  Verdict Read(std::string_view cell, const Notation&, CellValue& value, Spelling*) const override {
    value = cell;
    return {cell.empty() ? Verdict::kMissing : Verdict::kRead, "some text"};
  }
  bool Shape(std::string_view, const Spelling&, CellShape&, RowShapes::RowStencil&) const override {
    return true;
  }
};

class IntegerKind final : public Kind {
  Verdict Read(std::string_view cell, const Notation& notation, CellValue& value,
               Spelling*) const override {
    return ReadInteger(cell, notation, value.emplace<int64_t>());
  }
  bool Shape(std::string_view cell, const Spelling& spelling, CellShape&,
             RowShapes::RowStencil&) const override {
    int64_t number = 0;
    return ReadQuickly(cell, spelling, number);
  }
};

class NumberKind final : public Kind {
  Verdict Read(std::string_view cell, const Notation& notation, CellValue& value,
               Spelling* spelling) const override {
    return ReadNumber(cell, notation, value.emplace<double>(),
                      spelling != nullptr ? &spelling->decimal : nullptr);
  }
  bool Shape(std::string_view cell, const Spelling& spelling, CellShape& shape,
             RowShapes::RowStencil&) const override {
    return spelling.decimal.Measure(cell, shape.decimal);
  }
};

// It leaves the count's digits to the row's reader, which has a place to keep them.
class CountKind final : public Kind {
  Verdict Read(std::string_view cell, const Notation& notation, CellValue& value,
               Spelling*) const override {
    int64_t& count = value.emplace<Count>().value;
    const Verdict verdict = ReadInteger(cell, notation, count);
    return count < 0 ? Verdict{Verdict::kBad, "a whole number that is not negative"} : verdict;
  }
  bool Shape(std::string_view cell, const Spelling& spelling, CellShape& shape,
             RowShapes::RowStencil& stencil) const override {
    Count count;
    if (shape.size > 1) stencil.Allow(shape.at, '1', '9');
    return ReadQuickly(cell, spelling, count);
  }
};

}  // namespace

Verdict ColumnReader::Read(std::string_view, RowCells row, CellValue& value) {
  return kind_.Read(CellOf(row, site_.places[0]), site_.sheet.notation, value, &site_.spelling);
}

Naming Kind::Recognize(const Heading& heading, std::span<const std::string> names) const {
  if (std::ranges::count(names, heading.Joined()) != 0) return Naming::kPlain;
  return std::ranges::count(names, heading.Unbracketed()) != 0 ? Naming::kVariant
                                                               : Naming::kUnknown;
}

template <>
std::shared_ptr<const Kind> DeclareKind<std::string_view>(JobSettings&) {
  return std::make_shared<TextKind>();
}

template <>
std::shared_ptr<const Kind> DeclareKind<int64_t>(JobSettings&) {
  return std::make_shared<IntegerKind>();
}

template <>
std::shared_ptr<const Kind> DeclareKind<double>(JobSettings&) {
  return std::make_shared<NumberKind>();
}

template <>
std::shared_ptr<const Kind> DeclareKind<Count>(JobSettings&) {
  return std::make_shared<CountKind>();
}

}  // namespace mr::internal
