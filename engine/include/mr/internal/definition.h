// A job with its types erased: what mr::Job fills in and the engine runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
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
#include "mr/internal/quoting.h"
#include "mr/internal/round.h"

namespace millrace {
class ExactSum;
}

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
  // The lines last until the next call of either.
  virtual LinePort& Open(std::string_view input) = 0;
  virtual LinePort& OpenSample(std::string_view input, int pieces) = 0;
  virtual std::vector<Piece> FilesOf(std::string_view input) const = 0;
  virtual std::string ReadStored(const Piece& file, uint64_t offset, size_t size) const = 0;

 protected:
  ~InputsPort() = default;
};

// By the name of an input. A rule is called before a task's first line of each file; nothing leaves
// it plain lines.
using QuotingRules =
    std::map<std::string, std::function<std::optional<Quoting>(const FileHead&)>, std::less<>>;

// For one named input, in place of the job's settings.
struct InputOptions {
  std::string encoding = {};
  bool as_text = false;
  uint64_t max_bad_records = 0;  // In one map. The master holds the whole job to its own limit.
};
using OptionsByInput = std::map<std::string, InputOptions, std::less<>>;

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

// One of the job's totals, as job code sees it.
struct TotalState {
  struct Reading {
    double real = 0;
    int64_t whole = 0;
  };

  bool is_whole = false;
  std::shared_ptr<millrace::ExactSum> added = {};  // By this task.
  bool is_readable = false;  // Not while the job declares itself, but for a loop's test.
  Reading value = {};
  Reading last_turn = {};
};

// How far the job's loops are known to go. The job's function always runs to its end: at the first
// test whose outcome is not known, and at all later ones, it takes the loop to be over.
struct LoopState {
  struct PendingTest {
    uint32_t rounds = 0;                // Declared before it.
    bool may_go_on = false;             // Its loop has turns left.
    std::vector<uint32_t> turn_starts;  // Of the turn that it tests, and those around that.
  };

  // From the engine: the outcome of each test so far, in the order declared. In a plan task, the
  // tests that come after `decide_after` rounds are run, and added.
  std::string decisions;
  std::optional<uint32_t> decide_after;
  static constexpr char kGoesOn = 'g', kEnds = 'e';

  size_t tests = 0;
  std::optional<PendingTest> pending;
  std::vector<uint32_t> turn_starts;  // Of the turns that are being declared.
  RoundSpan last_turn;
  uint32_t tested_rounds = 0;  // Those before the last test, which may have been made already.
  bool has_empty_loop = false;
};

struct Definition {
  // From the engine, before the job's function runs.
  std::map<std::string, std::string, std::less<>> given;  // The last value of each name.
  std::multimap<std::string, std::string, std::less<>> all_given;
  std::vector<std::string> surveyed;  // What the job's first few surveys returned.
  // For some rounds, the serialized sums of all that come before, by name.
  std::map<uint32_t, std::map<std::string, std::string>> totals_before;
  bool to_terminal = false;

  std::string summary;
  std::vector<Parameter> parameters;
  bool takes_any_parameter = false;
  std::string refusal;  // The first reason not to run.
  std::map<std::string, CounterValue, std::less<>> counters;
  std::map<std::string, TotalState> totals;
  std::map<std::string, CheckState> checks;
  std::map<std::string, AgreementState> agreements;

  size_t surveys = 0;                                              // How many the job has declared.
  std::function<std::string(TaskPort&, InputsPort&)> next_survey;  // The first that has not run.

  std::vector<NamedInput> inputs;
  OptionsByInput input_options;
  InputFormat input;
  QuotingRules quoting;
  PartFormat parts;
  std::shared_ptr<const RowFormat> row_format;
  std::string part_header;
  bool is_aligned = false;
  // Text such as 1.234 may be a number with thousands, so Columns has such cells quoted.
  bool expects_decimal_commas = false;
  double memory_left_to_job = 0.2;

  std::deque<Round> rounds;  // In the order declared, which is the order in which they run.
  LoopState loops;
  std::vector<std::shared_ptr<void>> handles;  // The Jobs that the job's function was handed.

  // What writes the output. Once the job is declared it has a source: by default, the last round.
  // Without `reduce`, that round's `format` writes each record.
  Sources output;
  std::function<void(TaskPort&, RecordPorts, FilesPort&)> reduce;
};

using Define = std::function<void(Definition&)>;

// The whole of a job executable: runs the task that the command line names.
int RunExecutable(int argc, char** argv, const Define& define);

}  // namespace mr::internal
