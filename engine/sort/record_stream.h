#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "mr/internal/record.h"

namespace millrace {

// Enough to spread the cost of a call, and few enough that their records stay in the cache.
inline constexpr size_t kBatchRecords = 256;

using Batch = std::span<const char*>;

// Records in order. Sort buffers, merges and reductions all speak this, so they compose.
class RecordStream {
 public:
  virtual ~RecordStream() = default;
  // Up to kBatchRecords records, or none at the end. They have kSlack, and last until the next
  // call. The caller may change the list, and the bytes of values.
  virtual Batch Next() = 0;
};

// For records that lie end to end.
template <class Visit>
void ForEachRecord(std::string_view records, Visit visit) {
  for (const char* at = records.begin(); at < records.end();) {
    const mr::internal::RawRecord record = mr::internal::ReadRecord(at);
    visit(record);
    at = record.end();
  }
}

inline void AppendRecord(std::string& to, std::string_view key, std::string_view value) {
  char header[mr::internal::kLongHeaderBytes];
  to.append(header, mr::internal::WriteRecordHeader(header, key.size(), value.size()));
  to.append(key).append(value);
}

}  // namespace millrace
