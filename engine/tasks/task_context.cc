#include "engine/tasks/task_context.h"

#include <algorithm>
#include <cstdlib>

#include "common/limits.h"
#include "common/text/utf8.h"
#include "engine/failure.h"
#include "proto/checks.h"

namespace millrace {
namespace {

// The executable's pages, its stacks, and the buffers that read and write files.
constexpr uint64_t kFixedMemoryBytes = 5 * kMiB;
constexpr uint64_t kMostBufferBytes = kGiB;  // Offsets into a sort buffer have 32 bits.
constexpr size_t kMaxStatusBytes = 256;
constexpr size_t kMaxWarningBytes = 1024;
constexpr size_t kMaxFailureBytes = 16 * kKiB;

void CheckCounters(const mr::internal::Definition& job, std::string_view name) {
  if (name.size() > kMaxCounterNameBytes) {
    FailJob("the counter " + Abridge(name, 60) + " has too long a name: want at most " +
            std::to_string(kMaxCounterNameBytes) + " bytes");
  }
  if (HasTooManyCounters(job.counters)) {
    FailJob("the job has more than " + std::to_string(kMaxCounters) + " counters, such as " +
            std::string(name) + "; count by emitting records instead");
  }
}

// Leaves `state` to count afresh.
proto::Check TakeCheck(std::string name, mr::internal::CheckState& state) {
  proto::Check check;
  check.set_name(std::move(name));
  check.set_rule(state.rule == mr::CheckRule::kMostInEachFile ? proto::Check::RULE_MOST
                                                              : proto::Check::RULE_ANY);
  check.set_passed(state.passed);
  check.set_failed(state.failed);
  check.set_message(Abridge(state.message, kMaxFailureBytes));
  state = {state.rule};
  return check;
}

uint64_t MemoryOf(const proto::Task& task) {
  return std::max(task.memory_bytes(), kMinTaskMemoryBytes);
}

}  // namespace

TaskContext::TaskContext(const proto::Task& task, const mr::internal::Define& define,
                         Progress& progress)
    : task_(task),
      define_(define),
      progress_(progress),
      info_{.job_id = task.settings().job_id(),
            .job_name = task.settings().job_name(),
            .output = task.settings().output(),
            .index = static_cast<int>(task.index()),
            .attempt = static_cast<int>(task.attempt_number()),
            .maps = static_cast<int>(task.maps()),
            .reducers = static_cast<int>(task.reducers()),
            .sampling = task.has_sample(),
            .scratch_dir = task.scratch_dir()} {
  for (const proto::Piece& piece : Pieces()) {
    split_.push_back(
        {piece.path(), static_cast<int64_t>(piece.offset()), static_cast<int64_t>(piece.length())});
  }
  Declare({task.surveys().begin(), task.surveys().end()});
  if (!is_counted()) return;
  for (const auto& [name, value] : job_.counters) progress_.WatchCounter(name, value);
}

void TaskContext::Declare(std::vector<std::string> surveyed) {
  job_ = {};
  job_.surveyed = std::move(surveyed);
  job_.to_terminal = task_.settings().to_terminal();
  for (const proto::Param& param : task_.settings().params()) {
    job_.given[param.name()] = param.value();
    job_.all_given.emplace(param.name(), param.value());
  }
  define_(job_);
  for (const auto& [name, value] : job_.counters) CheckCounters(job_, name);
  info_.memory_bytes =
      static_cast<int64_t>(static_cast<double>(MemoryOf(task_)) * job_.memory_left_to_job);
}

void TaskContext::AddSurvey(std::string result) {
  job_.surveyed.push_back(std::move(result));
  Declare(std::move(job_.surveyed));
}

Reading TaskContext::MakeReading() const {
  const proto::Settings& settings = task_.settings();
  return {
      .format = job_.input,
      .max_line_bytes = max_record_bytes(),
      .decoding = {settings.encoding(), job_.input.as_text || settings.as_text(), task_.unpacker()},
      .quoting = job_.quoting,
      .is_sample = task_.has_sample()};
}

size_t TaskContext::max_record_bytes() const {
  return std::min(kMaxRecordBytes, MemoryOf(task_) / 4);
}

size_t TaskContext::buffer_bytes() const {
  const auto share =
      static_cast<uint64_t>(static_cast<double>(MemoryOf(task_)) * (1 - job_.memory_left_to_job));
  const uint64_t bytes =
      std::clamp(share - std::min(share, kFixedMemoryBytes), kMiB, kMostBufferBytes);
  const auto given = job_.given.find(kBufferBytesParam);
  if (given == job_.given.end()) return bytes;
  return std::min<uint64_t>(bytes, std::strtoull(given->second.c_str(), nullptr, 10));
}

std::vector<proto::Piece> TaskContext::Pieces() const {
  const auto& pieces = task_.has_plan()     ? task_.plan().files()
                       : task_.has_sample() ? task_.sample().pieces()
                                            : task_.map().pieces();
  return {pieces.begin(), pieces.end()};
}

PartFiles TaskContext::MakePartFiles(std::string_view default_prefix) const {
  mr::PartFormat format = job_.parts;
  const proto::Compression asked = task_.settings().compression();
  if (asked == proto::COMPRESSION_GZIP) format.compression = mr::Compression::kGzip;
  if (asked == proto::COMPRESSION_ZSTD) format.compression = mr::Compression::kZstd;
  return {task_.output_dir(), format,      job_.part_header,
          default_prefix,     info_.index, std::max<size_t>(buffer_bytes() / 4, 64 * kKiB)};
}

void TaskContext::FinishPartFiles(PartFiles& files) {
  const PartFiles::Summary summary = files.Finish();
  Report("output_records", summary.records);
  result_.set_named_files(summary.named_files);
  result_.set_empty_part(summary.empty_part);
  for (const auto& [name, bytes] : summary.file_bytes) {
    proto::OutputFile& file = *result_.add_files();
    file.set_name(name);
    file.set_size_bytes(bytes);
  }
}

void TaskContext::ReportFileChecks(const proto::Piece& piece) {
  for (auto& [name, state] : job_.checks) {
    if (state.rule == mr::CheckRule::kAnyInJob || state.passed + state.failed == 0) continue;
    if (state.failed != 0) state.message.insert(0, piece.path() + ": ");
    proto::Check check = TakeCheck(name + " in " + piece.path(), state);
    if (piece.length() != piece.file_bytes()) {
      *result_.add_checks() = std::move(check);
    } else if (const std::optional<std::string> failure = FailureOf(check)) {
      FailJob(*failure);
    }
  }
}

void TaskContext::ReportJobChecks() {
  for (auto& [name, state] : job_.checks) {
    if (state.rule != mr::CheckRule::kAnyInJob || state.passed + state.failed == 0) continue;
    *result_.add_checks() = TakeCheck(name, state);
  }
  for (const auto& [subject, state] : job_.agreements) {
    if (state.places.empty()) continue;
    proto::Check& check = *result_.add_checks();
    check.set_name(subject);
    check.set_rule(proto::Check::RULE_SAME);
    check.set_message(state.remedy);
    for (const auto& [value, place] : state.places) {
      AddSighting(check, Abridge(value, kMaxWarningBytes), Abridge(place, kMaxFailureBytes));
    }
  }
}

proto::Result TaskContext::TakeResult() {
  if (is_counted()) {
    for (const auto& [name, value] : job_.counters) {
      if (!value.fits()) FailJob(CounterOverflow(name));
      proto::Counter* counter = result_.add_counters();
      counter->set_name(name);
      counter->set_value(value.value());
    }
  } else {
    result_.clear_warnings();
  }
  result_.set_spilled_bytes(spilled_bytes_);
  return std::move(result_);
}

mr::internal::CounterValue* TaskContext::CounterNamed(std::string_view name) {
  auto found = job_.counters.find(name);
  if (found == job_.counters.end()) {
    found = job_.counters.emplace(name, 0).first;
    CheckCounters(job_, name);
    if (is_counted()) progress_.WatchCounter(found->first, found->second);
  }
  return &found->second;
}

void TaskContext::SetStatus(std::string_view status) {
  progress_.set_status(Abridge(status, kMaxStatusBytes));
}

void TaskContext::Warn(std::string_view text) {
  if (warnings_.size() == kMaxWarnings) return;
  const auto [warning, is_new] = warnings_.insert(Abridge(text, kMaxWarningBytes));
  if (is_new) result_.add_warnings(*warning);
}

void TaskContext::Fail(std::string_view why) { FailJob(Abridge(why, kMaxFailureBytes)); }

void TaskContext::FailFileAccess(std::string_view action, std::string_view path) {
  millrace::FailFileAccess(action, path);
}

}  // namespace millrace
