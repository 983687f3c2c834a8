// The head of a file as lines, and the dialect in which they are best read as rows.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sdk/table/cells/head_lines.h"
#include "sdk/table/spec.h"

namespace mr::internal {

inline constexpr size_t kHeadBytes = size_t{64} << 10;  // The most that Lines::head gives.

inline constexpr std::string_view kOpenQuote =
    "a quote opens a cell and is not closed; close it, or give --quotes false if quotes are only "
    "text";

inline size_t CountFilled(const auto& cells) {
  return static_cast<size_t>(
      std::ranges::count_if(cells, [](std::string_view cell) { return !cell.empty(); }));
}

// Whether the cells hold as many values of each kind as are wanted, wherever they are.
bool HoldsWantedValues(RowCells cells, const TableSpec& spec);

// Between blanks, a cell goes on for as long as the kind of a wanted column says so.
Dialect DialectOf(char separator, const TableSpec& spec);

// How the engine is to find the rows. Nothing where a quoted cell cannot span lines.
std::optional<Quoting> QuotingOf(const Dialect& dialect);

class Head {
 public:
  Head(std::string_view head, const TableSpec& spec);

  // The cells last until the next call.
  RowCells Split(std::string_view line, const Dialect& by);

  // Some of the lines from that index on, but no comments.
  std::vector<HeadLine> Sample(size_t from) const;

  // The most usual number of cells, among the lines that seem to be rows.
  size_t WidthIn(const Dialect& by) { return ScoreOf(by).width; }

  // Those that are not blank. A comment starts with #, and does not hold the wanted values.
  std::vector<HeadLine> lines;
  Dialect dialect;

 private:
  // How well a dialect suits the lines.
  struct Score {
    size_t fitting = 0;  // How many hold the wanted values.
    size_t usual = 0;    // How many have the usual width.
    size_t width = 0;

    auto rank() const { return std::pair(fitting, width > 1 ? usual : 0); }
  };

  void FindLines(const Dialect& by);
  Score ScoreOf(const Dialect& by);
  Score Try(char separator);
  Dialect ChooseDialect();

  const std::string_view head_;
  const bool has_quotes_;
  const TableSpec& spec_;
  Splitter splitter_;
};

}  // namespace mr::internal
