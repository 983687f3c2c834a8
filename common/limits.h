// The limits that more than one program must agree on. docs/operating.md states them for users.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

inline constexpr uint32_t kTaskProtocol = 1;

inline constexpr uint64_t kMaxRecordBytes = 64 * kMiB;
// The lines that one quoted cell spans. A map may read this far to learn where its first row
// starts.
inline constexpr uint64_t kMaxQuotedLinesBytes = 8 * kMiB;
inline constexpr uint64_t kMaxHeadBytes = 4 * kMiB;    // In which a table's header must end.
inline constexpr uint64_t kMaxSurveyBytes = 8 * kMiB;  // Of all a job's surveys together.
inline constexpr uint64_t kMinTaskMemoryBytes = 16 * kMiB;
inline constexpr uint64_t kMaxUploadBytes = 2 * kGiB;
inline constexpr uint64_t kMaxMessageBytes = 64 * kMiB;  // Of a gRPC message or a task's report.
inline constexpr uint64_t kMaxSettingsBytes = 4 * kMiB;
// Of a task's pieces or samples, so that it fits in one message.
inline constexpr uint64_t kMaxTaskBytes = kMaxMessageBytes - 2 * kMaxSettingsBytes;
inline constexpr uint32_t kMaxSplits = 1'000'000;
inline constexpr uint32_t kMaxReducers = 10'000;
inline constexpr uint32_t kMaxRounds = 10'000;
inline constexpr size_t kMaxRoundNameBytes = 64;
inline constexpr size_t kMaxTotals = 100;

// For an attempt, and for a job as a whole.
inline constexpr size_t kMaxCounters = 1'000;
inline constexpr size_t kMaxCounterNameBytes = 256;
inline constexpr size_t kMaxWarnings = 100;
inline constexpr size_t kMaxBadRecordsShown = 10;

// The engine keeps these counters itself, and they do not count against kMaxCounters.
inline constexpr std::string_view kEngineCounters[] = {"bad_records", "map_input_records",
                                                       "output_records"};
// `counters` is a map by name.
bool HasTooManyCounters(const auto& counters) {
  size_t allowed = kMaxCounters;
  for (const std::string_view name : kEngineCounters) allowed += counters.count(name);
  return counters.size() > allowed;
}

inline bool FitsCounter(__int128 total) { return total >= INT64_MIN && total <= INT64_MAX; }
// The message for one that does not fit.
inline std::string CounterOverflow(const std::string& name) {
  return "the counter " + name + " does not fit in 64 bits; count in larger units";
}

// The name of the output within a scratch folder.
inline constexpr char kScratchOutput[] = "output";

inline constexpr size_t kMaxAttemptLogBytes = 64 * kKiB;

}  // namespace millrace
