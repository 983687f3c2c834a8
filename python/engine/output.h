// A job's last step yields chunks: tuples of some bytes, how many records they hold, and the name
// of the file that they are for, or None for the task's own. These take them to the part files.
#pragma once

#include <mr/internal/definition.h>
#include <mr/row_format.h>

#include <string>
#include <vector>

#include "python/engine/items.h"

namespace millrace::python {

void WriteChunks(Items& chunks, mr::internal::FilesPort& files);

// A job with no shuffle reaches its parts only by way of records. It names no files.
void EmitChunks(Items& chunks, mr::internal::EmitPort& port);
void WriteEmittedChunks(mr::internal::TaskPort&, mr::internal::RecordPort& records,
                        mr::internal::FilesPort& files);

// Adds the line that `write` gives an item by default.
void AppendTextLine(nb::handle item, Buffer& to);

// Adds the line of CSV or TSV for a list of cells.
class TableLines {
 public:
  // `header` is the file's first line, with its line feed, if it has one.
  TableLines(bool has_tabs, std::string header);

  void operator()(nb::handle row, Buffer& to);

 private:
  mr::RowFormat format_;
  std::string header_;
  Buffer texts_;
  std::vector<size_t> ends_;
  std::vector<mr::Cell> cells_;
};

}  // namespace millrace::python
