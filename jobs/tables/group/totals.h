// What the group job keeps for each group, and how that travels from mappers to reducers.
#pragma once

#include <mr/rows.h>

#include <cstdint>
#include <string>
#include <vector>

#include "jobs/tables/bytes/buffer.h"
#include "jobs/tables/bytes/exact.h"
#include "jobs/tables/bytes/key_table.h"

namespace millrace::tables {

// What the user asked for. Columns are as mr::Rows numbers them.
struct Aggregates {
  struct Summed {
    int column;
    std::string name;  // For messages.
  };
  struct Extreme {
    int column;
    bool is_max;
  };

  std::vector<int> typed_keys;  // The `by` columns, if the output shows their JSON types.
  bool count = false;
  std::vector<Summed> summed;  // Those of `sum`, and then those of `mean`.
  size_t sums = 0;             // How many are of `sum`.
  std::vector<Extreme> extremes;
};

// The commonest totals: a count, and at most one sum, of as many whole numbers.
struct WholeTotals {
  // Each that is read has a sum below 2^32 in size, so this many can be added up.
  static constexpr size_t kMostAdded = size_t{1} << 30;

  void operator+=(const WholeTotals& other) {
    count += other.count;
    sum += other.sum;
  }

  int64_t count;
  int64_t sum;
};

// The totals of some groups, which are numbered from 0. They come and go as bytes, never empty.
class Totals {
 public:
  // `aggregates` must outlive this.
  Totals(const Aggregates& aggregates, mr::Task& task);

  // Writes the totals of one row. Returns null, having rejected the row, if a cell is no number.
  char* WriteRow(char* to, mr::RowCursor& row);
  size_t MaxBytes(const mr::RowCursor& row) const;
  // The same where there is no rest, and no sum but that of `summed`, if it is not null.
  char* WritePlainRow(char* to, mr::RowCursor& row, const std::string_view* summed);
  static constexpr size_t kMostPlainBytes = 32;
  bool has_rest() const { return has_rest_; }
  // The same for those of a group.
  char* Write(char* to, uint32_t group) const;
  size_t MaxBytes(uint32_t group) const;

  // Whether totals have nothing that WholeTotals lack. The next two require it.
  bool may_be_whole() const { return sums_each_ <= 1 && !has_rest_; }
  // False if they are not such, or are too large. REQUIRES: `bytes` is padded.
  bool ReadWhole(std::string_view bytes, WholeTotals& whole) const;
  char* WriteWhole(char* to, const WholeTotals& whole) const;
  static constexpr size_t kMostWholeBytes = 48;

  // Adds each record's value, which is padded, to the group of its number. There are then that many
  // `groups`.
  void AddAll(std::span<const ByteRecord> records, const uint32_t* numbers, size_t groups);
  // For one who has only group 0. REQUIRES: `bytes` is padded.
  void Add(const char* bytes);
  void Clear() { size_ = extreme_bytes_ = 0; }

  // Sets the types of the key's cells, and the cells after them but for those of `distinct`. They
  // are the totals of group 0, or of no rows if there is none, and last until the next call.
  void Finish(std::span<mr::Cell> keys, std::span<mr::Cell> cells);

  // In place of Finish, if the cells are a count and sums that are all whole numbers of 64 bits.
  bool PrintsWhole() const;
  // Writes each of those after a `separator`.
  char* PrintWhole(char* to, char separator) const;

  // As AppendNumberOrder gives it, for a cell of those. `extreme` is its place in Aggregates.
  std::string_view OrderOfExtreme(size_t extreme) const { return bests_[extreme].order; }

  size_t memory_bytes() const { return size_ * group_bytes_ + extreme_bytes_; }

 private:
  struct Sum {
    [[no_unique_address]] Exact total;  // Which lets the next field have its padding.
    int64_t cells = 0;
  };
  struct Best {
    std::string order;  // Empty if there has been no cell.
    std::string typed;
    mr::Cell::Type type = mr::Cell::kNull;
  };

  static char* WriteSum(char* to, const Sum& sum, int64_t count);
  static Sum TakeSum(std::string_view& bytes, int64_t count);
  char* WriteSumOf(char* to, mr::RowCursor& row, std::string_view cell, size_t sum);
  char* WriteAnySum(char* to, mr::RowCursor& row, const Aggregates::Summed& summed);
  char* WriteRestOfRow(char* to, mr::RowCursor& row);
  static int64_t TakeCount(std::string_view& bytes, size_t sums_each);
  void Open(size_t groups);
  void AddTo(uint32_t group, const char* bytes, size_t sums_each, int64_t* counts, Sum* sums);
  void AddRest(uint32_t group, bool is_new, std::string_view bytes);
  [[noreturn]] void FailTooLarge(size_t sum) const;

  const Aggregates& aggregates_;
  const mr::Task task_;
  const size_t sums_each_, bests_each_, types_each_, group_bytes_;
  const bool has_rest_;  // Whether there is anything after the sums.

  size_t size_ = 0;
  std::vector<int64_t> counts_;
  std::vector<Sum> sums_;
  std::vector<Best> bests_;
  std::vector<mr::Cell::Type> types_;
  size_t extreme_bytes_ = 0;
  Buffer order_;
  std::vector<Buffer> texts_;
};

}  // namespace millrace::tables
