// As bytes, totals are the count; each sum; each extreme's order, text and type; and the types of
// the key's cells. If there are sums, the count has kCountMark before it, and is left out if it is
// that of a single row.
//
// A sum's units have their sign moved to the lowest bit. Its usual form is a byte 0PPPSSSS, of its
// places and the size of its units, and then those, lowest byte first; it has as many cells as the
// count. Any other is 1PPPPPPP, and then its cells and its units as varints.
#include "jobs/tables/group/totals.h"

#include <bit>
#include <tuple>

#include "common/limits.h"

namespace millrace::tables {
namespace {

using Unsigned128 = unsigned __int128;

constexpr char kCountMark = '\xFF';  // No sum starts so, since none has that many places.
constexpr size_t kMostCountBytes = 11, kMostSumBytes = 30, kMostBytesAroundAnExtreme = 32;

// Most cells that are summed are a few digits, which mean the same under any decimal mark. This
// takes up to eight at once: each step joins neighbouring groups of them. REQUIRES: `cell` is
// padded.
bool ReadShortInteger(std::string_view cell, uint64_t& number) {
  if (cell.size() - 1 >= 8) return false;
  number = (LoadWord(cell.data()) ^ 0x3030303030303030) << (64 - 8 * cell.size());
  if (!AreDigits(number)) return false;
  number = (number * 10 + (number >> 8)) & 0x00FF00FF00FF00FF;
  number = (number * 100 + (number >> 16)) & 0x0000FFFF0000FFFF;
  number = (number * 10'000 + (number >> 32)) & 0xFFFFFFFF;
  return true;
}

char* WriteUsualSum(char* to, int places, uint64_t folded_units, size_t size) {
  *to = static_cast<char>(places << 4 | size);
  std::memcpy(to + 1, &folded_units, sizeof folded_units);
  return to + 1 + size;
}

char* WriteBest(char* to, std::string_view order, std::string_view typed, mr::Cell::Type type) {
  to = WriteSized(WriteSized(to, order), typed);
  *to = type;
  return to + 1;
}

char TakeByte(std::string_view& bytes) {
  const char byte = bytes[0];
  bytes.remove_prefix(1);
  return byte;
}

}  // namespace

Totals::Totals(const Aggregates& aggregates, mr::Task& task)
    : aggregates_(aggregates),
      task_(task),
      sums_each_(aggregates.summed.size()),
      bests_each_(aggregates.extremes.size()),
      types_each_(aggregates.typed_keys.size()),
      group_bytes_(sizeof(int64_t) + sums_each_ * sizeof(Sum) + bests_each_ * sizeof(Best) +
                   types_each_),
      has_rest_(bests_each_ + types_each_ != 0),
      texts_(1 + sums_each_) {}

char* Totals::WriteSum(char* to, const Sum& sum, int64_t count) {
  const auto [units, places] = sum.total;
  const auto folded = static_cast<Unsigned128>(units) << 1 ^ static_cast<Unsigned128>(units >> 127);
  if (folded <= UINT64_MAX && places < 8 && sum.cells == count) {
    const auto word = static_cast<uint64_t>(folded);
    return WriteUsualSum(to, places, word, (std::bit_width(word) + 7) / 8);
  }
  *to = static_cast<char>(0x80 | places);
  return WriteVarint(WriteVarint(to + 1, static_cast<uint64_t>(sum.cells)), folded);
}

Totals::Sum Totals::TakeSum(std::string_view& bytes, int64_t count) {
  const char form = TakeByte(bytes);
  if ((form & 0x80) == 0) [[likely]] {
    const uint64_t folded = LoadWord(bytes.data()) & LoadWord(LeadingOnes(form & 0x0F));
    bytes.remove_prefix(form & 0x0F);
    return {{static_cast<int64_t>(folded >> 1 ^ (0 - (folded & 1))), form >> 4}, count};
  }
  const auto cells = TakeVarint<int64_t>(bytes);
  const auto folded = TakeVarint<Unsigned128>(bytes);
  return {{static_cast<__int128>(folded >> 1 ^ (0 - (folded & 1))), form & 0x7F}, cells};
}

size_t Totals::MaxBytes(const mr::RowCursor& row) const {
  size_t bytes = 1 + sums_each_ * kMostSumBytes;
  if (!has_rest_) return bytes;
  for (const Aggregates::Extreme& extreme : aggregates_.extremes) {
    bytes += kMostBytesAroundAnExtreme + 2 * row[extreme.column].size();
  }
  return bytes + types_each_;
}

char* Totals::WriteRow(char* to, mr::RowCursor& row) {
  if (sums_each_ == 0) *to++ = 1;
  for (size_t i = 0; i < sums_each_; ++i) {
    to = WriteSumOf(to, row, row[aggregates_.summed[i].column], i);
    if (to == nullptr) return nullptr;
  }
  return has_rest_ ? WriteRestOfRow(to, row) : to;
}

char* Totals::WritePlainRow(char* to, mr::RowCursor& row, const std::string_view* summed) {
  static_assert(kMostSumBytes <= kMostPlainBytes);
  if (summed != nullptr) return WriteSumOf(to, row, *summed, 0);
  *to = 1;
  return to + 1;
}

char* Totals::WriteSumOf(char* to, mr::RowCursor& row, std::string_view cell, size_t sum) {
  if (uint64_t number = 0; ReadShortInteger(cell, number)) [[likely]] {
    return WriteUsualSum(to, 0, 2 * number, (cell.size() + 1) / 2);
  }
  return WriteAnySum(to, row, aggregates_.summed[sum]);
}

[[gnu::noinline]] char* Totals::WriteAnySum(char* to, mr::RowCursor& row,
                                            const Aggregates::Summed& summed) {
  const std::optional<std::string_view> numeral = row.Numeral(summed.column);
  if (!numeral) {
    row.RejectNumber(summed.column);
    return nullptr;
  }
  if (numeral->empty()) return WriteSum(to, Sum(), 1);
  if (const std::optional<Exact> number = Exact::Of(*numeral)) return WriteSum(to, {*number, 1}, 1);
  row.Reject(summed.name + " is " + std::string(row[summed.column].substr(0, 60)) +
             ": want at most " + std::to_string(kMaxDigits) + " digits, the limit of an exact sum");
  return nullptr;
}

[[gnu::noinline]] char* Totals::WriteRestOfRow(char* to, mr::RowCursor& row) {
  for (const auto [column, is_max] : aggregates_.extremes) {
    const std::optional<std::string_view> numeral = row.Numeral(column);
    if (!numeral) {
      row.RejectNumber(column);
      return nullptr;
    }
    order_.Clear();
    if (!numeral->empty()) AppendNumberOrder(order_, *numeral);
    to = WriteBest(to, order_.view(), row[column], row.cell(column).type);
  }
  for (const int column : aggregates_.typed_keys) *to++ = row.cell(column).type;
  return to;
}

size_t Totals::MaxBytes(uint32_t group) const {
  size_t bytes = kMostCountBytes + sums_each_ * kMostSumBytes + types_each_;
  for (const Best& best : std::span(bests_).subspan(group * bests_each_, bests_each_)) {
    bytes += kMostBytesAroundAnExtreme + best.order.size() + best.typed.size();
  }
  return bytes;
}

char* Totals::Write(char* to, uint32_t group) const {
  const int64_t count = counts_[group];
  if (sums_each_ != 0) *to++ = kCountMark;
  to = WriteVarint(to, static_cast<uint64_t>(count));
  for (const Sum& sum : std::span(sums_).subspan(group * sums_each_, sums_each_)) {
    to = WriteSum(to, sum, count);
  }
  if (!has_rest_) return to;
  for (const Best& best : std::span(bests_).subspan(group * bests_each_, bests_each_)) {
    to = WriteBest(to, best.order, best.typed, best.type);
  }
  for (size_t i = 0; i < types_each_; ++i) *to++ = types_[group * types_each_ + i];
  return to;
}

int64_t Totals::TakeCount(std::string_view& bytes, size_t sums_each) {
  if (sums_each != 0 && bytes[0] != kCountMark) return 1;
  bytes.remove_prefix(sums_each == 0 ? 0 : 1);
  return TakeVarint<int64_t>(bytes);
}

bool Totals::ReadWhole(std::string_view bytes, WholeTotals& whole) const {
  whole = {TakeCount(bytes, sums_each_), 0};
  if (sums_each_ == 0) return true;
  // The usual form, with no places and up to four bytes.
  if (static_cast<unsigned char>(bytes[0]) > 4) return false;
  whole.sum = static_cast<int64_t>(TakeSum(bytes, whole.count).total.units);
  return true;
}

char* Totals::WriteWhole(char* to, const WholeTotals& whole) const {
  static_assert(kMostCountBytes + kMostSumBytes <= kMostWholeBytes);
  if (sums_each_ != 0) *to++ = kCountMark;
  to = WriteVarint(to, static_cast<uint64_t>(whole.count));
  return sums_each_ != 0 ? WriteSum(to, {{whole.sum, 0}, whole.count}, whole.count) : to;
}

void Totals::Open(size_t groups) {
  const size_t first = std::exchange(size_, groups);
  if (groups > counts_.size()) [[unlikely]] {
    counts_.resize(groups);
    sums_.resize(groups * sums_each_);
    bests_.resize(groups * bests_each_);
    types_.resize(groups * types_each_);
  }
  for (size_t i = first; i < groups; ++i) counts_[i] = 0;
  for (size_t i = first * sums_each_; i < groups * sums_each_; ++i) sums_[i] = {};
  for (size_t i = first * bests_each_; i < groups * bests_each_; ++i) std::exchange(bests_[i], {});
}

// It is given members as arguments, so that a loop need not load them again after each store.
void Totals::AddTo(uint32_t group, const char* from, size_t sums_each, int64_t* counts, Sum* sums) {
  std::string_view bytes(from, kMaxRecordBytes);  // Each part tells its own size.
  const int64_t count = TakeCount(bytes, sums_each);
  const bool is_new = counts[group] == 0;
  counts[group] += count;
  for (size_t i = 0; i < sums_each; ++i) {
    Sum& sum = sums[group * sums_each + i];
    const Sum more = TakeSum(bytes, count);
    sum.cells += more.cells;
    if (!sum.total.Add(more.total)) FailTooLarge(i);
  }
  if (has_rest_) AddRest(group, is_new, bytes);
}

void Totals::Add(const char* bytes) {
  if (size_ == 0) Open(1);
  AddTo(0, bytes, sums_each_, counts_.data(), sums_.data());
}

void Totals::AddAll(std::span<const ByteRecord> records, const uint32_t* numbers, size_t groups) {
  Open(groups);
  int64_t* const counts = counts_.data();
  Sum* const sums = sums_.data();
  const auto add_all = [&](size_t sums_each) {
    for (const uint32_t number : std::span(numbers, records.size())) {
      __builtin_prefetch(counts + number);
      __builtin_prefetch(sums + number * sums_each);
    }
    for (size_t i = 0; i < records.size(); ++i) {
      AddTo(numbers[i], records[i].value.data(), sums_each, counts, sums);
    }
  };
  // The usual numbers of sums get loops of their own, with none inside them.
  sums_each_ == 0 ? add_all(0) : sums_each_ == 1 ? add_all(1) : add_all(sums_each_);
}

[[gnu::noinline]] void Totals::AddRest(uint32_t group, bool is_new, std::string_view bytes) {
  for (size_t i = 0; i < bests_each_; ++i) {
    Best& best = bests_[group * bests_each_ + i];
    const std::string_view order = TakeSized(bytes), typed = TakeSized(bytes);
    const auto type = static_cast<mr::Cell::Type>(TakeByte(bytes));
    if (order.empty()) continue;
    const int sign =
        aggregates_.extremes[i].is_max ? best.order.compare(order) : order.compare(best.order);
    // Of equal numbers, such as 1 and 1.0, the same one must win at any split size.
    if (best.order.empty() || sign < 0 ||
        (sign == 0 &&
         std::tuple(typed, type) < std::tuple(std::string_view(best.typed), best.type))) {
      extreme_bytes_ += 2 * (std::max(typed.size(), best.typed.capacity()) - best.typed.capacity());
      best.order = order;
      best.typed = typed;
      best.type = type;
    }
  }
  // A key that is a number in some rows and a string in others is written as a string.
  for (mr::Cell::Type& type : std::span(types_).subspan(group * types_each_, types_each_)) {
    const auto other = static_cast<mr::Cell::Type>(TakeByte(bytes));
    type = is_new || type == other ? other : mr::Cell::kText;
  }
}

void Totals::Finish(std::span<mr::Cell> keys, std::span<mr::Cell> cells) {
  if (size_ == 0) Open(1);
  for (size_t i = 0; i < types_each_; ++i) keys[i].type = types_[i];
  mr::Cell* cell = cells.data();
  const auto add = [&](Buffer& text) {
    *cell++ = {text.view(), text.size() == 0 ? mr::Cell::kNull : mr::Cell::kJson};
  };
  const auto add_sums = [&](size_t from, size_t to, bool divides) {
    for (size_t i = from; i < to; ++i) {
      const Sum& sum = sums_[i];
      if (!sum.total.IsWithinLimit()) FailTooLarge(i);
      Buffer& text = texts_[1 + i];
      text.Clear();
      if (sum.cells != 0 && divides) text.AppendNumber(sum.total.DividedBy(sum.cells));
      if (sum.cells != 0 && !divides) sum.total.AppendText(text);
      add(text);
    }
  };
  if (aggregates_.count) {
    texts_[0].Clear();
    texts_[0].AppendNumber(counts_[0]);
    add(texts_[0]);
  }
  add_sums(0, aggregates_.sums, false);
  for (const Best& best : std::span(bests_).first(bests_each_)) {
    *cell++ = best.order.empty() ? mr::Cell{{}, mr::Cell::kNull} : mr::Cell{best.typed, best.type};
  }
  add_sums(aggregates_.sums, sums_each_, true);
}

bool Totals::PrintsWhole() const {
  bool is_whole = size_ != 0 && !has_rest_ && aggregates_.sums == sums_each_;
  for (size_t i = 0; i < sums_each_ && is_whole; ++i) {
    const auto [units, places] = sums_[i].total;
    is_whole = sums_[i].cells != 0 && places == 0 && units == static_cast<int64_t>(units);
  }
  return is_whole;
}

char* Totals::PrintWhole(char* to, char separator) const {
  if (aggregates_.count) {
    *to = separator;
    to = mr::PrintNumber(to + 1, static_cast<uint64_t>(counts_[0]));
  }
  for (size_t i = 0; i < sums_each_; ++i) {
    *to = separator;
    to = mr::PrintNumber(to + 1, static_cast<int64_t>(sums_[i].total.units));
  }
  return to;
}

void Totals::FailTooLarge(size_t sum) const {
  task_.Fail("a sum of " + aggregates_.summed[sum].name + " needs more than " +
             std::to_string(kMaxDigits) +
             " digits, counting the places of its most precise cell; round the cells first");
}

}  // namespace millrace::tables
