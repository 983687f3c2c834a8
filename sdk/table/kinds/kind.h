// All that the reader knows about one type of column. The rest of the reader asks a Kind, and never
// looks at what a heading or a cell means.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "mr/internal/table_reader.h"
#include "sdk/table/cells/heading.h"
#include "sdk/table/sheet.h"

namespace mr::internal {

using RowCells = std::span<const std::string_view>;

// What a heading says of a wanted column, from the worst to the best.
enum class Naming {
  kOther,  // The column holds something else.
  kUnknown,
  kLesser,   // It is a variant that an unknown column may well beat, as "high" beats "min temp".
  kVariant,  // It is taken only where no column has the plain name.
  kLoose,    // It counts only if the cells agree, as "day" does.
  kPlain,
};

// A wanted column, as it was found in one file. The references outlive its reader.
struct ColumnSite {
  const ColumnSpec& column;
  const std::string& file;
  const Sheet& sheet;
  Places places;
  int filter_place;
  Spelling& spelling;  // For the reader to teach.
};

// Reads one column of one file with care.
class ColumnReader {
 public:
  ColumnReader(const Kind& kind, ColumnSite site) : kind_(kind), site_(std::move(site)) {}
  virtual ~ColumnReader() = default;

  // Of the cells that make up a value.
  const Places& places() const { return site_.places; }

  // `text` is those cells as the quick reader would be given them, or empty if it never would. The
  // verdict's `why` lasts until the next call.
  virtual Verdict Read(std::string_view text, RowCells row, CellValue& value);

  // Empty, or why a comment among the rows shows that those below it mean something else.
  virtual std::string ObjectionTo(std::string_view) { return {}; }

  // Whether a row with no value here is left out, rather than being a bad record.
  virtual bool may_lack_value() const { return false; }
  virtual void CountRowLeftOut(Task&) {}

 protected:
  const Kind& kind_;
  ColumnSite site_;
};

class Kind {
 public:
  // How much it says about a column that its cells can be read.
  enum Evidence { kNothing, kLittle, kMuch };

  virtual ~Kind() = default;

  virtual Evidence evidence() const { return kLittle; }

  // Reads a cell by itself, knowing nothing of its column.
  virtual Verdict Read(std::string_view cell, const Notation& notation, CellValue& value,
                       Spelling* spelling) const = 0;

  // Notes where the digits of a cell that taught `spelling` are, and narrows the stencil to cells
  // that can be read so. Returns false if there are none.
  virtual bool Shape(std::string_view cell, const Spelling& spelling, CellShape& shape,
                     RowShapes::RowStencil& stencil) const = 0;

  // `names` are the job's own for the column, as Heading::Joined gives them.
  virtual Naming Recognize(const Heading& heading, std::span<const std::string> names) const;

  // Whether a word of a heading, or a cell below the header, is a unit of such values.
  virtual bool IsUnit(std::string_view) const { return false; }

  // As Dialect::glue.
  virtual bool Continues(std::string_view, std::string_view) const { return false; }

  // How many columns one value may be spread over, and which they are by the header.
  virtual size_t max_parts() const { return 1; }
  virtual Places FindParts(const Cells&) const { return {}; }

  virtual std::unique_ptr<ColumnReader> Open(ColumnSite site) const {
    return std::make_unique<ColumnReader>(*this, std::move(site));
  }
};

// For Column::counts_bytes: the numbers of `kind`, under headings that may give a unit.
std::shared_ptr<const Kind> DeclareBytes(JobSettings& job, std::shared_ptr<const Kind> kind);

}  // namespace mr::internal
