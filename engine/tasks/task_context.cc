#include "engine/tasks/task_context.h"

#include <algorithm>
#include <cstdlib>

#include "common/limits.h"
#include "common/text/utf8.h"
#include "engine/failure.h"
#include "engine/totals.h"
#include "proto/checks.h"

namespace millrace {
namespace {

// The executable's pages, its stacks, and the buffers that read and write files.
constexpr uint64_t kFixedMemoryBytes = 5 * kMiB;
constexpr uint64_t kMemoryOfARoundBytes = kKiB;  // To declare it.
constexpr uint64_t kMostBufferBytes = kGiB;      // Offsets into a sort buffer have 32 bits.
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
  DeclareOwn({task.surveys().begin(), task.surveys().end()});
  if (!is_counted()) return;
  for (const auto& [name, value] : job_.counters) progress_.WatchCounter(name, value);
}

void TaskContext::Declare(mr::internal::Definition& job, std::vector<std::string> surveyed,
                          mr::internal::LoopState loops) const {
  job = {};
  job.surveyed = std::move(surveyed);
  job.loops = std::move(loops);
  job.to_terminal = task_.settings().to_terminal();
  for (const proto::Param& param : task_.settings().params()) {
    job.given[param.name()] = param.value();
    job.all_given.emplace(param.name(), param.value());
  }
  for (const proto::TotalsBefore& before : task_.totals()) {
    for (const proto::Total& total : before.totals()) {
      job.totals_before[before.round()][total.name()] = total.sum();
    }
  }
  define_(job);
  if (job.output.rounds.empty()) job.output.rounds = {&job.rounds.back()};
}

void TaskContext::DeclareOwn(std::vector<std::string> surveyed) {
  mr::internal::LoopState loops;
  loops.decisions = task_.decisions();
  if (task_.has_plan()) loops.decide_after = task_.round();
  Declare(job_, std::move(surveyed), std::move(loops));
  for (const auto& [name, value] : job_.counters) CheckCounters(job_, name);
  info_.memory_bytes =
      static_cast<int64_t>(static_cast<double>(MemoryOf(task_)) * job_.memory_left_to_job);

  if (task_.has_reduce()) {
    ShowTotals(job_, static_cast<uint32_t>(job_.rounds.size()), job_.loops.last_turn);
  } else if (task_.round() < job_.rounds.size()) {
    ShowTotals(job_, task_.round(), round().last_turn);
  } else if (!task_.has_plan()) {
    FailJob(
        "the job has declared other rounds than it did before; its function must not depend on "
        "the time, on chance or on the machine");
  }
}

void TaskContext::AddSurvey(std::string result) {
  job_.surveyed.push_back(std::move(result));
  DeclareOwn(std::move(job_.surveyed));
}

std::unique_ptr<mr::internal::Definition> TaskContext::DeclareNextTurn() const {
  if (!job_.loops.pending || !job_.loops.pending->may_go_on) return nullptr;
  mr::internal::LoopState loops;
  loops.decisions = job_.loops.decisions + mr::internal::LoopState::kGoesOn;
  auto next = std::make_unique<mr::internal::Definition>();
  Declare(*next, job_.surveyed, std::move(loops));
  return next;
}

Reading TaskContext::MakeReading() const {
  const proto::Settings& settings = task_.settings();
  return {.format = job_.input,
          .max_line_bytes = max_line_bytes(),
          .decoding = {settings.encoding(), job_.input.as_text || settings.as_text(),
                       task_.unpacker(), task_.object_server()},
          .input_options = job_.input_options,
          .quoting = job_.quoting,
          .is_sample = task_.has_sample()};
}

std::optional<uint64_t> TaskContext::TestParam(std::string_view name) const {
  const auto given = job_.given.find(name);
  if (given == job_.given.end()) return std::nullopt;
  return std::strtoull(given->second.c_str(), nullptr, 10);
}

size_t TaskContext::max_line_bytes() const {
  return std::min(kMaxRecordBytes, MemoryOf(task_) / 4);
}

// A task between two rounds holds records of both, and of each round that it joins.
size_t TaskContext::max_record_bytes() const {
  return job_.rounds.size() == 1 ? max_line_bytes()
                                 : std::min(kMaxRecordBytes, MemoryOf(task_) / 16);
}

size_t TaskContext::buffer_bytes() const {
  const auto share =
      static_cast<uint64_t>(static_cast<double>(MemoryOf(task_)) * (1 - job_.memory_left_to_job));
  const uint64_t taken = kFixedMemoryBytes + (job_.rounds.size() - 1) * kMemoryOfARoundBytes;
  const uint64_t bytes = std::clamp(share - std::min(share, taken), kMiB, kMostBufferBytes);
  return std::min(bytes, TestParam(kBufferBytesParam).value_or(bytes));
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
  return {task_.output_dir(),
          format,
          job_.part_header,
          default_prefix,
          info_.index,
          std::max<size_t>(buffer_bytes() / 4, 64 * kKiB),
          /*syncs=*/!task_.output_is_staged()};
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
    ReportTotals(job_, result_);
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
