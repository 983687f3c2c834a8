// The part of mr::Job that does not depend on its key and value.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mr/checks.h"
#include "mr/formats.h"
#include "mr/internal/definition.h"
#include "mr/output.h"
#include "mr/scan.h"
#include "mr/task.h"
#include "mr/totals.h"

namespace mr {

namespace internal {
struct JobAccess;
}

class JobSettings {
 public:
  JobSettings(internal::Definition& definition, internal::Round& round)
      : definition_(definition), round_(round) {}

  // What `mrctl run JOB --help` says the job does.
  void Summary(std::string_view text) { definition_.summary = text; }

  // The value of `-D name=VALUE`, or `fallback`. A value that is not a T is refused at submit, as
  // is a name that the job never asks for.
  std::string Param(std::string_view name, std::string_view fallback, std::string_view help);
  template <class T>
    requires std::is_arithmetic_v<T>
  T Param(std::string_view name, T fallback, std::string_view help) {
    std::string printed(internal::MaxPrintedBytes(fallback), '\0');
    printed.resize(
        static_cast<size_t>(internal::Print(printed.data(), ' ', fallback) - printed.data()));
    const std::string text = Param(name, printed, help);
    if constexpr (std::same_as<T, bool>) {
      return OptionalFlag(name, help).value_or(fallback);
    } else {
      T value{};
      if (Scan(text, "{}", value)) return value;
      RefuseParam(name, std::is_integral_v<T> ? "a whole number within range" : "a number");
      return fallback;
    }
  }
  // A bool that has no default.
  std::optional<bool> OptionalFlag(std::string_view name, std::string_view help);
  // Each value of a parameter that may be repeated, in order. Param gives only the last.
  std::vector<std::string> RepeatedParam(std::string_view name, std::string_view help);
  // Every -D that was given, for a job that takes any name.
  const std::map<std::string, std::string, std::less<>>& AllParams();

  // Refuses the job at submit, with the first reason given. It returns, so that --help still works.
  void Refuse(std::string_view why);
  // Refuses it with "-D name=VALUE: want WANTED".
  void RefuseParam(std::string_view name, std::string_view wanted);

  Counter AddCounter(std::string_view name);
  // T is int64_t or double. Asking again for a name gives the same total.
  template <class T>
  mr::Total<T> Total(std::string_view name) {
    return mr::Total<T>(TotalNamed(name, std::is_integral_v<T>));
  }
  // `name` only tells it from the job's other checks.
  Check AddCheck(std::string_view name, CheckRule rule);
  // Two values fail the job with "SUBJECT differ: ONE in PLACE, but OTHER in PLACE; REMEDY".
  Agreement AddAgreement(std::string_view subject, std::string_view remedy);

  // Makes `--input NAME=PATH` one of the inputs that the job needs. Lines::input gives the name.
  void AddInput(std::string_view name, std::string_view help);

  // Runs `look` once, before any map, and then has the job declare itself again: from then on, in
  // every task, this returns what `look` did. Until then it returns nothing. A job's surveys run in
  // the order declared, and may return 8 MiB in all.
  std::optional<std::string_view> Survey(std::function<std::string(Task&, Inputs&)> look);

  // The value of the parameter `format`. By default it is `fallback`, or kAligned on a terminal.
  TableFormat FormatParam(TableFormat fallback = TableFormat::kCsv);
  // Makes the output a table, for Writer::Row. In CSV and TSV each part starts with the names,
  // unless `header` is false. The result lasts as long as the task.
  const RowFormat& Columns(const std::vector<std::string>& names, TableFormat format,
                           bool header = true);
  const RowFormat& Columns(const std::vector<std::string>& names) {
    return Columns(names, FormatParam());
  }

  void Input(InputFormat format) { definition_.input = std::move(format); }
  void Parts(PartFormat format) { definition_.parts = std::move(format); }

  // The share of a task's memory, from 0.1 to 0.9, that the engine leaves to job code. Default:
  // 0.2.
  void LeaveMemory(double share);

  // The calls above concern the whole job, and those below only this round.

  // What `mrctl status` calls it. A job's first round is named `input` unless it calls this.
  void Name(std::string_view name);
  // The default for --reducers. With 0 a job of one round is map-only: records are written as they
  // are emitted.
  void Reducers(int count);
  // Keeps only each group's first `count` records, and drops the rest as early as it can.
  void KeepFirst(int64_t count);
  // Spares the engine from ordering the values of equal keys, for a reducer whose output cannot
  // depend on that order.
  void AnyValueOrder() { RoundToChange().any_value_order = true; }
  // Promises that any two attempts at a map lead to the same output from every reducer, even if
  // they emit different records, as a mapper does that adds up in a table sized by its memory. The
  // engine then takes no digest to compare them by, which also saves it a little time.
  void Repeatable() { RoundToChange().is_repeatable = true; }
  // The parts, read in name order, form one sorted sequence. Samples the mapper's keys first, and
  // never splits a group.
  void PartitionByRange() { RoundToChange().partition_by_range = true; }
  // Lets PartitionByRange cut between the records of one key, so that a key with most of them does
  // not go to one reducer. It is for a round that only orders records, and has no use for groups.
  void SplitGroups() { RoundToChange().splits_groups = true; }

 protected:
  // Refuses the job if the round may have been made before this call is reached.
  internal::Round& RoundToChange();

  internal::Definition& definition_;
  internal::Round& round_;

 private:
  friend struct internal::JobAccess;

  internal::TotalState& TotalNamed(std::string_view name, bool is_whole);
};

}  // namespace mr
