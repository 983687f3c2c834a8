// The part of mr::Job that does not depend on its key and value.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "mr/checks.h"
#include "mr/formats.h"
#include "mr/internal/definition.h"
#include "mr/output.h"
#include "mr/scan.h"
#include "mr/task.h"

namespace mr {

class JobSettings {
 public:
  explicit JobSettings(internal::Definition& definition) : definition_(definition) {}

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
      return ParseFlag(name, text);
    } else {
      T value{};
      if (Scan(text, "{}", value)) return value;
      RefuseParam(name, std::is_integral_v<T> ? "a whole number within range" : "a number");
      return fallback;
    }
  }
  // Every -D that was given, for a job that takes any name.
  const std::map<std::string, std::string, std::less<>>& AllParams();

  // Refuses the job at submit, with the first reason given. It returns, so that --help still works.
  void Refuse(std::string_view why);
  // Refuses it with "-D name=VALUE: want WANTED".
  void RefuseParam(std::string_view name, std::string_view wanted);

  Counter AddCounter(std::string_view name);
  // `name` only tells it from the job's other checks.
  Check AddCheck(std::string_view name, CheckRule rule);
  // Two values fail the job with "SUBJECT differ: ONE in PLACE, but OTHER in PLACE; REMEDY".
  Agreement AddAgreement(std::string_view subject, std::string_view remedy);

  void Input(InputFormat format) { definition_.input = std::move(format); }
  void Parts(PartFormat format) { definition_.parts = std::move(format); }

  // The default for --reducers. With 0 the job is map-only: records are written as they are
  // emitted.
  void Reducers(int count);
  // The share of a task's memory, from 0.1 to 0.9, that the engine leaves to job code. Default:
  // 0.2.
  void LeaveMemory(double share);

  // Keeps only each group's first `count` records, and drops the rest as early as it can.
  void KeepFirst(int64_t count);
  // The parts, read in name order, form one sorted sequence. Samples the mapper's keys first, and
  // never splits a group.
  void PartitionByRange() { definition_.partition_by_range = true; }

 protected:
  internal::Definition& definition_;

 private:
  bool ParseFlag(std::string_view name, std::string_view text);
};

}  // namespace mr
