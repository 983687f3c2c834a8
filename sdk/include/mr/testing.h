// Runs a job in this process, through the real engine, for unit tests and debuggers.
//
//   auto result = mr::testing::Run(WordCount, {.input = "to be or not to be\n"});
//   assert(result.text() == "be\t2\nnot\t1\nor\t1\nto\t2\n");
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mr/job.h"

namespace mr::testing {

// Side files are looked for in the current folder.
struct Options {
  std::string input = {};                         // The text of one input file,
  std::map<std::string, std::string> files = {};  // or several, by name.
  std::map<std::string, std::string> params = {};
  std::optional<int> reducers = {};
  int64_t split_bytes = 0;  // 0 leaves it to the job. Small files are not packed together.
  int64_t max_bad_records = 0;
  std::map<std::string, std::string> inputs = {};  // The text of each of a job's named inputs.
};

struct Result {
  std::string error;  // Empty if the job succeeded.
  std::map<std::string, std::string> parts;
  std::map<std::string, int64_t> counters;
  std::vector<std::string> warnings;
  std::map<std::string, double> totals;

  // The parts, joined in name order.
  std::string text() const;
};

}  // namespace mr::testing

namespace mr::internal {
testing::Result RunInProcess(const Define& define, const testing::Options& options);
}

namespace mr::testing {

template <class K, class V>
Result Run(void (*define)(Job<K, V>&), const Options& options) {
  return internal::RunInProcess(internal::Erase(define), options);
}

}  // namespace mr::testing
