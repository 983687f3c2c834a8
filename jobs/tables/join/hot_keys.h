// Keeps a key that has a large share of a join's rows from going to one reducer. The rows of the
// side that has most of them are spread over 256 salts, and the other side's are copied to each.
// Which keys are hot changes only the speed, never the rows of the output.
#pragma once

#include <mr/task.h>

#include <string>
#include <string_view>
#include <vector>

#include "jobs/tables/bytes/key_table.h"
#include "jobs/tables/join/join_records.h"

namespace millrace::tables {

// For a survey: finds them in a sample of both sides.
std::string FindHotKeys(JoinSides& sides, mr::Task& task, mr::Inputs& inputs);

// Emits a map's records, with salts where their keys are hot.
class Salter {
 public:
  using Emitter = mr::Emitter<std::string_view, std::string_view>;

  Salter(const JoinSides& sides, std::string_view hot_keys, Emitter& out);

  // REQUIRES: both are padded.
  void Emit(std::string_view key, std::string_view value);

 private:
  struct HotKey {
    bool spreads_right = false;
    bool has_marked[2] = {};  // Left and right.
    char next_salt = 0;
  };

  void EmitSalted(std::string_view key, int salt, Kind kind, std::string_view value);

  const bool writes_pairs_;
  Emitter& out_;
  KeyTable keys_;
  std::vector<HotKey> hot_;
};

}  // namespace millrace::tables
