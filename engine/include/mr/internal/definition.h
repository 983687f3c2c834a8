// A job with its types erased: what mr::Job fills in and the engine runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mr/formats.h"
#include "mr/internal/ports.h"

namespace mr {
class RowFormat;
}

namespace mr::internal {

// A total that may leave 64 bits and come back. One thread changes it, and any may call value().
class CounterValue {
 public:
  CounterValue(int64_t value = 0) : value_(value) {}

  MR_INLINE void Add(int64_t n) {
    int64_t sum;
    if (__builtin_add_overflow(value_, n, &sum)) [[unlikely]] {
      wraps_ += n < 0 ? -1 : 1;
    }
    __atomic_store_n(&value_, sum, __ATOMIC_RELAXED);  // As cheap as a plain store.
  }
  void Set(int64_t value) {
    wraps_ = 0;
    __atomic_store_n(&value_, value, __ATOMIC_RELAXED);
  }

  bool fits() const { return wraps_ == 0; }
  // The total if it fits, or else its low 64 bits.
  int64_t value() const { return __atomic_load_n(&value_, __ATOMIC_RELAXED); }

  bool operator==(const CounterValue&) const = default;

 private:
  int64_t value_;
  int64_t wraps_ = 0;
};

// The attempt that job code runs in.
class TaskPort {
 public:
  virtual const TaskInfo& info() const = 0;
  virtual const std::vector<Piece>& split() const = 0;
  virtual CounterValue* CounterNamed(std::string_view name) = 0;
  virtual void SetStatus(std::string_view status) = 0;
  virtual void Warn(std::string_view text) = 0;
  [[noreturn]] virtual void Fail(std::string_view why) = 0;
  [[noreturn]] virtual void FailFileAccess(std::string_view action, std::string_view path) = 0;

 protected:
  ~TaskPort() = default;
};

// The job's whole input, as a survey sees it. A job with no named inputs has one, named "".
class InputsPort {
 public:
  // The lines last until the next call.
  virtual LinePort& Open(std::string_view input) = 0;
  virtual std::vector<Piece> FilesOf(std::string_view input) const = 0;

 protected:
  ~InputsPort() = default;
};

// By the name of an input.
using QuotingRules =
    std::map<std::string, std::function<std::optional<Quoting>(const FileHead&)>, std::less<>>;

// Some leading fields of a key, which are leading bytes of its encoding.
struct KeyPrefix {
  int fields = 0;
  size_t fixed_bytes = 0;  // If the fields have a fixed size;
  size_t (*measure)(std::string_view) =
      nullptr;  // else this finds it. With neither, the whole key.

  std::string_view Of(std::string_view key) const {
    if (fixed_bytes != 0) return {key.data(), fixed_bytes};
    return measure != nullptr ? std::string_view(key.data(), measure(key)) : key;
  }
};

struct Parameter {
  std::string name;
  std::string fallback;
  std::string help;
  bool is_flag = false;
};

struct NamedInput {
  std::string name;
  std::string help;
};

struct CheckState {
  CheckRule rule;
  uint64_t passed = 0;
  uint64_t failed = 0;
  std::string message = {};
};

struct AgreementState {
  std::string remedy;
  std::map<std::string, std::string> places = {};  // By value.
};

struct Definition {
  // From the engine, before the job's function runs.
  std::map<std::string, std::string, std::less<>> given;  // The last value of each name.
  std::multimap<std::string, std::string, std::less<>> all_given;
  std::vector<std::string> surveyed;  // What the job's first few surveys returned.
  bool to_terminal = false;

  std::string summary;
  std::vector<Parameter> parameters;
  bool takes_any_parameter = false;
  std::string refusal;  // The first reason not to run.
  std::map<std::string, CounterValue, std::less<>> counters;
  std::map<std::string, CheckState> checks;
  std::map<std::string, AgreementState> agreements;

  size_t surveys = 0;                                              // How many the job has declared.
  std::function<std::string(TaskPort&, InputsPort&)> next_survey;  // The first that has not run.

  std::vector<NamedInput> inputs;
  InputFormat input;
  QuotingRules quoting;
  PartFormat parts;
  std::shared_ptr<const RowFormat> row_format;
  std::string part_header;
  bool is_aligned = false;
  bool expects_decimal_commas = false;
  std::optional<int> reducers;
  double memory_left_to_job = 0.2;

  std::function<void(TaskPort&, LinePort&, EmitPort&)> map;
  std::function<void(TaskPort&, RecordPort&, EmitPort&)> combine_run;
  std::function<void(TaskPort&, RecordPort&, EmitPort&)> combine_buckets;
  std::function<void(TaskPort&, RecordPort&, FilesPort&)> reduce;
  std::function<void(TaskPort&, RecordPort&, FilesPort&)> format;  // Where nothing reduces.

  // Combine, on encoded values. `fold_in_place` is set too if every value has `value_bytes` bytes.
  std::function<void(std::string& into, std::string_view value)> fold;
  struct Folding {
    char* into;
    const char* value;
  };
  std::function<void(std::span<const Folding>)> fold_in_place;
  size_t value_bytes = 0;

  std::function<int(std::string_view, std::string_view)> compare;
  std::function<bool(std::string_view, std::string_view)> same_group;
  std::optional<KeyPrefix> group_by;
  int64_t keep_first = 0;
  bool any_value_order = false;
  bool is_repeatable = false;

  std::function<int64_t(std::string_view, int)> partition;
  std::optional<KeyPrefix> partition_by;
  bool partition_by_range = false;
};

using Define = std::function<void(Definition&)>;

// The whole of a job executable: runs the task that the command line names.
int RunExecutable(int argc, char** argv, const Define& define);

}  // namespace mr::internal
