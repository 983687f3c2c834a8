// Reads a table from a string, with no engine, and writes down all that a job would have seen.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "mr/table.h"

namespace millrace {

using TableParams = std::map<std::string, std::string, std::less<>>;

struct TableTranscript {
  std::vector<std::string> rows;     // The cells of each, with | between them.
  std::vector<std::string> rejects;  // "LINE: why"
  std::map<std::string, mr::internal::CounterValue> counters;
  std::set<std::string> warnings;
  std::string error;

  friend bool operator==(const TableTranscript&, const TableTranscript&) = default;
};

enum class TablePace {
  kUsual,
  kCareful,  // Each line is a piece of its own, so none is read the quick way.
};

class MemoryTask final : public mr::internal::TaskPort, public mr::internal::LinePort {
 public:
  struct Failed {};

  MemoryTask(std::string_view text, TablePace pace, TableTranscript& transcript)
      : padded_(std::string("\n").append(text)), pace_(pace), transcript_(transcript) {
    if (!text.empty() && !text.ends_with('\n')) padded_ += '\n';
    const size_t size = padded_.size() - 1;
    padded_.append(mr::internal::kSlack, '7');
    chunk_ = std::string_view(padded_).substr(1, size);
    head_ = chunk_.substr(0, std::min<size_t>(text.size(), 64 << 10));
    for (uint32_t at = 0; at < size; ++at) {
      if (chunk_[at] == '\n') ends_.push_back(at);
    }
    next_line_ = chunk_.data() + (text.starts_with("\uFEFF") ? 3 : 0);
    next_end_ = last_end_ = ends_.data();
    file_ = "in.txt";
  }

  const mr::TaskInfo& info() const override { return info_; }
  const std::vector<mr::Piece>& split() const override { return split_; }
  mr::internal::CounterValue* CounterNamed(std::string_view name) override {
    return &transcript_.counters[std::string(name)];
  }
  void SetStatus(std::string_view) override {}
  void Warn(std::string_view text) override { transcript_.warnings.emplace(text); }
  [[noreturn]] void Fail(std::string_view why) override {
    transcript_.error = why;
    throw Failed();
  }
  [[noreturn]] void FailFileAccess(std::string_view, std::string_view path) override { Fail(path); }

  std::string_view Head() override { return head_; }
  uint64_t LineNumber() override { return static_cast<uint64_t>(next_end_ - ends_.data()); }
  void Reject(std::string_view why) override {
    transcript_.rejects.push_back(std::to_string(LineNumber()).append(": ").append(why));
  }

 private:
  bool Refill() override {
    const uint32_t* end = ends_.data() + ends_.size();
    if (last_end_ == end) return false;
    last_end_ = pace_ == TablePace::kCareful ? last_end_ + 1 : end;
    ++file_number_;
    return true;
  }

  std::string padded_;
  std::string_view head_;
  std::vector<uint32_t> ends_;
  TablePace pace_;
  TableTranscript& transcript_;
  mr::TaskInfo info_;
  std::vector<mr::Piece> split_;
};

// Its fields, with spaces between them; ~ if it is absent.
template <class T>
std::string ShowCell(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? ShowCell(*value) : "~";
  } else if constexpr (std::is_same_v<T, mr::Temperature>) {
    return ShowCell(value.degrees) + (value.unit != 0 ? std::string(1, value.unit) : "");
  } else if constexpr (std::is_same_v<T, mr::Count>) {
    return value.digits == std::to_string(value.value) ? std::string(value.digits) : "wrong digits";
  } else {
    std::string text(mr::internal::MaxPrintedBytes(value), '\0');
    text.resize(static_cast<size_t>(mr::internal::Print(text.data(), ' ', value) - text.data()));
    return text;
  }
}

template <class... T>
TableTranscript ReadTable(std::string_view text, const TableParams& params, TablePace pace,
                          const mr::Column<T>&... columns) {
  mr::internal::Definition definition;
  definition.given = params;
  mr::JobSettings job(definition, definition.rounds.emplace_back());
  const mr::Table<T...> table(job, columns...);
  TableTranscript transcript;
  transcript.error = definition.refusal;
  if (!transcript.error.empty()) return transcript;

  MemoryTask ports(text, pace, transcript);
  mr::Task task(ports);
  mr::Lines lines(ports);
  try {
    table.ForEachRow([](const auto& row, std::vector<std::string>& rows) {
      std::string shown;
      std::apply([&](const auto&... cells) { ((shown += ShowCell(cells) + "|"), ...); }, row.cells);
      shown.pop_back();
      rows.push_back(shown);
    })(task, lines, transcript.rows);
    for (const auto& [name, check] : definition.checks) {
      if (check.failed != 0 && check.passed == 0) task.Fail(check.message);
    }
  } catch (const MemoryTask::Failed&) {
    transcript.counters.clear();  // Those of a failed task are never reported.
  }
  return transcript;
}

inline TableTranscript ReadReadings(std::string_view text, const TableParams& params,
                                    TablePace pace) {
  return ReadTable(text, params, pace, mr::Column<mr::Date>{"date"},
                   mr::Column<mr::Temperature>{"temperature"});
}

inline TableTranscript ReadSales(std::string_view text, const TableParams& params, TablePace pace) {
  return ReadTable(text, params, pace, mr::Column<std::string_view>{"item", {"product"}},
                   mr::Column<int64_t>{"change"}, mr::Column<double>{"price"},
                   mr::Column<std::optional<mr::Count>>{"stock"});
}

}  // namespace millrace
