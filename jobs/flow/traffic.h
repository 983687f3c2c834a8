// The rows that flowsort and flowsum read: a phone, its bytes up and down, and perhaps their total.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "jobs/flow/phones.h"
#include "mr/table.h"

namespace millrace {

inline constexpr uint64_t kMaxTotal = INT64_MAX;

struct Traffic {
  std::string_view phone;  // As it is to be written.
  mr::Count up;
  mr::Count down;
  uint64_t total;
};

class TrafficTable {
 public:
  explicit TrafficTable(mr::JobSettings& job);

  // For Job::MapTask. Calls `map(traffic, line, out)` with each sound row.
  template <class F>
  auto ForEachRow(F map) const {
    return table_.ForEachRow([map = std::move(map), totals = totals_,
                              may_be_words = phones_may_be_words_, heeds_labels = heeds_labels_,
                              spare = std::string()](const auto& row, auto& out) mutable {
      const auto& [typed_phone, up, down, stated] = row.cells;
      const uint64_t total = static_cast<uint64_t>(up.value) + static_cast<uint64_t>(down.value);
      if (total > kMaxTotal) return out.Reject("want up + down to fit in 63 bits");
      std::string_view phone = typed_phone;
      if (!IsPlainPhone(phone)) [[unlikely]] {
        if (const char* fault = FaultOfPhone(phone, row.line, may_be_words))
          return out.Reject(fault);
        phone = WrittenPhone(phone, spare);
      }
      const size_t bytes_read = typed_phone.size() + up.digits.size() + down.digits.size() +
                                (stated ? stated->digits.size() : 0);
      constexpr size_t kRoomForLabel = sizeof(",,,Total") - 1;
      if (row.line.size() >= bytes_read + kRoomForLabel && heeds_labels && HasSummaryCell(row.line))
          [[unlikely]] {
        return out.Reject(
            "a cell labels this row as a total of others: remove it, or give -D row-labels=false");
      }
      if (stated && static_cast<uint64_t>(stated->value) != total) [[unlikely]] {
        totals.NoteWrong(row.line, out.task());
      } else if (stated) {
        totals.NoteRight();
      }
      map(Traffic{phone, up, down, total}, row.line, out);
    });
  }

 private:
  // A few wrong totals are slips. Where most are wrong, the columns are not what they seem.
  class StatedTotals {
   public:
    explicit StatedTotals(mr::JobSettings& job);
    void NoteRight() const { mostly_right_.Pass(); }
    void NoteWrong(std::string_view line, const mr::Task& task);

   private:
    mr::Counter wrong_;
    mr::Check mostly_right_;
    bool has_warned_ = false;
  };

  mr::Table<std::string_view, mr::Count, mr::Count, std::optional<mr::Count>> table_;
  StatedTotals totals_;
  bool heeds_labels_;
  bool phones_may_be_words_;
};

}  // namespace millrace
