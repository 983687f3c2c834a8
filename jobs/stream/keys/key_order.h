// Where Hadoop puts a key, and in what order.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "jobs/stream/keys/key_fields.h"

namespace millrace::stream {

// Appends bytes that order as KeyFieldBasedComparator orders `key`, and are equal where it ties.
// docs/hadoop.md says what is chosen where its order contradicts itself.
void AppendKeyOrder(std::string& bytes, const KeyFields& fields, std::string_view key);

struct Partitioner {
  enum Kind {
    kText,       // HashPartitioner.
    kOffset,     // The same, where keys are lines' offsets, here in decimal.
    kKeyFields,  // KeyFieldBasedPartitioner.
  };

  int PartitionOf(std::string_view key, int partitions) const;

  Kind kind = kText;
  KeyFields fields;
};

}  // namespace millrace::stream
