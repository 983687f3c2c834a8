// One round of a job, with its types erased: how its records are made, ordered and partitioned.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mr/internal/ports.h"

namespace mr::internal {

class TaskPort;

// Some leading fields of a key, which are leading bytes of its encoding.
struct KeyPrefix {
  int fields = 0;
  size_t leaves = 0;       // The same, counting each field of a struct among them.
  size_t fixed_bytes = 0;  // If the fields have a fixed size;
  size_t (*measure)(std::string_view) =
      nullptr;  // else this finds it. With neither, the whole key.
  // Set if they may end in text, which is escaped here but would not be at the end of a key.
  std::string_view (*encode_alone)(std::string_view key, std::string& scratch) = nullptr;

  std::string_view Of(std::string_view key) const {
    if (fixed_bytes != 0) return {key.data(), fixed_bytes};
    return measure != nullptr ? std::string_view(key.data(), measure(key)) : key;
  }
  // The bytes of a key that has only these fields. A join compares and hashes these.
  std::string_view AsKey(std::string_view key, std::string& scratch) const {
    return encode_alone != nullptr ? encode_alone(key, scratch) : Of(key);
  }
};

// The rounds from `begin` up to `end`.
struct RoundSpan {
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct Round;

// The rounds that a later one reads, or that the output is written from. Several are a join.
struct Sources {
  std::vector<const Round*> rounds;
  size_t shared_leaves = 0;        // How many of their keys' leading fields have the same types.
  bool share_partitioner = false;  // A promise that any `partition` they have is one function.
};

using RecordPorts = std::span<RecordPort* const>;  // One for each source.

struct Round {
  using Mapper = std::function<void(TaskPort&, LinePort&, EmitPort&)>;

  uint32_t number = 0;
  std::string name;
  size_t key_leaves = 0;
  RoundSpan last_turn;  // Of the loop turns that end before it.
  bool is_one_of_many = false;

  // Its records come from `then` if it has sources, and otherwise from the mappers.
  Mapper map;
  std::map<std::string, Mapper> map_by_input;  // These go before `map`.
  Sources sources;
  std::function<void(TaskPort&, RecordPorts, EmitPort&)> then;

  std::function<void(TaskPort&, RecordPort&, EmitPort&)> combine_run;
  std::function<void(TaskPort&, RecordPort&, EmitPort&)> combine_buckets;
  std::function<void(TaskPort&, RecordPort&, FilesPort&, EmitPort&)> reduce_buckets;
  bool (*leads_bucket)(std::string_view key) = nullptr;  // Set with `reduce_buckets`.
  std::function<void(TaskPort&, RecordPort&, FilesPort&)> format;

  // Combine, on encoded values. `fold_in_place` is set too if every value has `value_bytes` bytes.
  std::function<void(std::string& into, std::string_view value)> fold;
  struct Folding {
    char* into;
    const char* value;
  };
  std::function<void(std::span<const Folding>)> fold_in_place;
  size_t value_bytes = 0;
  size_t key_bytes = 0;  // Set with that, if every key has the same size too.

  std::function<int(std::string_view, std::string_view)> compare;
  std::function<bool(std::string_view, std::string_view)> same_group;
  std::optional<KeyPrefix> group_by;
  int64_t keep_first = 0;
  bool any_value_order = false;
  bool is_repeatable = false;

  std::optional<int> reducers;
  uint64_t bytes_per_reducer = 0;  // If set, in place of the plan's own rule.
  std::function<int64_t(std::string_view, int)> partition;
  std::optional<KeyPrefix> partition_by;
  bool partition_by_range = false;
  bool splits_groups = false;

  bool has_buckets() const { return combine_buckets || reduce_buckets; }
  size_t group_leaves() const { return group_by ? group_by->leaves : key_leaves; }
};

}  // namespace mr::internal
