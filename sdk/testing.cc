// Stands in for the master and a worker: runs a job's tasks one after another, in a temporary
// folder.
#include "mr/testing.h"

#include <sys/stat.h>

#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

#include "common/exact_sum.h"
#include "common/limits.h"
#include "common/system/fd.h"
#include "engine/run_task.h"
#include "proto/checks.h"
#include "proto/rounds.h"
#include "proto/splits.h"

namespace mr {
namespace {

namespace fs = std::filesystem;
namespace proto = millrace::proto;

struct JobFailed {
  std::string why;
};

std::vector<millrace::Split> SplitsOf(millrace::Splitting splitting) {
  if (splitting.failure) throw JobFailed{splitting.failure->message};
  return std::move(splitting.splits);
}

class SequentialRun {
 public:
  SequentialRun(const internal::Define& define, const testing::Options& options, fs::path folder)
      : define_(define), folder_(std::move(folder)) {
    base_.set_protocol(millrace::kTaskProtocol);
    base_.set_memory_bytes(512 * millrace::kMiB);
    base_.set_scratch_dir(folder_);
    proto::Settings& settings = *base_.mutable_settings();
    settings.set_job_id("test");
    settings.set_job_name("test");
    if (options.reducers) settings.set_reducers(static_cast<uint32_t>(*options.reducers));
    settings.set_split_bytes(static_cast<uint64_t>(options.split_bytes));
    settings.set_max_bad_records(static_cast<uint64_t>(options.max_bad_records));
    for (const auto& [name, value] : options.params) {
      proto::Param& param = *settings.add_params();
      param.set_name(name);
      param.set_value(value);
    }
    if ((options.files.empty() && options.inputs.empty()) || !options.input.empty()) {
      AddFile("input", options.input);
    }
    for (const auto& [name, text] : options.inputs) AddFile(name, text).set_input(name);
    for (const auto& [name, text] : options.files) AddFile(name, text);
  }

  testing::Result RunAll() {
    CheckInputNames();
    for (uint32_t number = 0; number == 0 || !rounds_[number - 1].spec.is_output(); ++number) {
      base_.set_round(number);
      if (number == rounds_.size()) Plan();
      RunRound(rounds_[number]);
    }
    if (named_files_) {
      for (const std::string& name : empty_parts_) result_.parts.erase(name);
    }
    for (const proto::Total& total : rounds_.back().totals) {
      millrace::ExactSum sum;
      sum.AddSerialized(total.sum());
      result_.totals[total.name()] = sum.ToDouble();
    }
    return result_;
  }

 private:
  struct Round {
    proto::Round spec;
    millrace::RoundSize size;
    uint32_t tasks = 0;  // That have run.
    std::vector<proto::ReduceWork> partitions;
    millrace::TotalList totals;  // With those of the rounds before.
  };

  proto::Piece& AddFile(const std::string& name, const std::string& text) {
    const fs::path path = folder_ / "in" / fs::path(name).relative_path();
    fs::create_directories(path.parent_path());
    struct stat written{};
    if (!(std::ofstream(path, std::ios::binary) << text << std::flush) ||
        stat(path.c_str(), &written) != 0) {
      throw JobFailed{"cannot write " + path.string()};
    }
    proto::Piece& file = *input_.add_files();
    file.set_path(path);
    file.set_length(text.size());
    file.set_file_bytes(text.size());
    file.set_modified_ns(millrace::ModifiedNs(written));
    input_.set_input_bytes(input_.input_bytes() + text.size());
    input_.set_input_files(input_.input_files() + 1);
    return file;
  }

  // As mrctl does at submit.
  void CheckInputNames() const {
    proto::Task task = base_;
    task.mutable_describe()->set_skip_checks(true);
    const proto::Description description = Run(task).description();
    std::set<std::string> wanted, given;
    std::string names;
    for (const auto& input : description.inputs()) {
      wanted.insert(input.name());
      names += (names.empty() ? "" : ", ") + input.name();
    }
    for (const proto::Piece& file : input_.files()) given.insert(file.input());
    if (wanted.empty() && given != std::set<std::string>{""}) {
      throw JobFailed{"the job has no named inputs; give it .input or .files"};
    }
    if (!wanted.empty() && given != wanted) {
      throw JobFailed{"give .inputs just the job's named inputs: " + names};
    }
  }

  void Plan() {
    proto::Task task = base_;
    *task.mutable_plan() = millrace::MakePlanWork(input_);
    *task.mutable_plan()->mutable_files() = input_.files();
    AddTotalsBefore(graph_.totals_before(), task);
    const proto::Plan plan = Run(task).plan();
    base_.mutable_surveys()->MergeFrom(plan.surveys());
    graph_ = millrace::GraphOf(plan);
    base_.mutable_decisions()->append(graph_.decisions());
    for (const proto::Round& spec : graph_.rounds()) {
      rounds_.emplace_back().spec = spec;
      // So that a test with several small files has several maps.
      rounds_.back().spec.mutable_plan()->set_one_file_per_split(true);
    }
  }

  void AddTotalsBefore(const auto& numbers, proto::Task& task) const {
    for (const uint32_t number : numbers) {
      proto::TotalsBefore& before = *task.add_totals();
      before.set_round(number);
      if (number > 0) *before.mutable_totals() = rounds_[number - 1].totals;
    }
  }

  void RunRound(Round& round) {
    const proto::Round& spec = round.spec;
    round.size = millrace::EstimateSize(spec, [&](uint32_t other) { return rounds_[other].size; });
    round.partitions.resize(round.size.reducers);
    if (base_.round() > 0) round.totals = rounds_[base_.round() - 1].totals;
    const bool reads_input = spec.sources().empty();
    std::vector<millrace::Split> splits;
    if (reads_input) splits = SplitsOf(millrace::SplitForMaps(input_, spec.plan()));
    const auto tasks = reads_input ? static_cast<uint32_t>(splits.size()) : CountPartitions(spec);
    const bool reduces = spec.is_output() && !reads_input;

    proto::Task common = base_;
    AddTotalsBefore(spec.totals_before(), common);
    common.set_maps(reduces ? rounds_[spec.sources(0)].tasks : tasks);
    common.set_reducers(reduces ? tasks : round.size.reducers);
    if (spec.plan().sample_tasks() != 0 && round.size.reducers > 1) Cut(spec, common);

    millrace::CheckTotals checks;
    uint64_t record_bytes = 0;
    for (; round.tasks < tasks; ++round.tasks) {
      proto::Task task = common;
      if (reads_input)
        AddPieces(input_, splits[round.tasks], *task.mutable_map()->mutable_pieces());
      AddSources(spec, round.tasks, reduces ? *task.mutable_reduce() : *task.mutable_read());
      const proto::Result result = reduces ? RunCounted(task, round.tasks) : Map(task, round);
      checks.Add(result);
      millrace::AddTotals(round.totals, result.totals());
      record_bytes += result.record_bytes();
    }
    if (const auto failure = checks.FirstFailure()) throw JobFailed{*failure};
    if (spec.has_steady_size()) round.size.bytes = record_bytes;
  }

  uint32_t CountPartitions(const proto::Round& spec) const {
    const Round& first = rounds_[spec.sources(0)];
    for (const uint32_t source : spec.sources()) {
      if (rounds_[source].size.reducers == first.size.reducers) continue;
      throw JobFailed{millrace::UnevenJoin(first.spec, rounds_[source].spec)};
    }
    return first.size.reducers;
  }

  void AddSources(const proto::Round& spec, uint32_t partition, proto::ReduceWork& work) const {
    for (int place = 0; place < spec.sources_size(); ++place) {
      for (const auto& source : rounds_[spec.sources(place)].partitions[partition].sources()) {
        (*work.add_sources() = source).set_round(static_cast<uint32_t>(place));
      }
    }
  }

  // Gives `common` the cut points.
  void Cut(const proto::Round& spec, proto::Task& common) {
    std::vector<millrace::Split> splits(std::min(spec.plan().sample_tasks(), common.maps()));
    if (spec.sources().empty()) splits = SplitsOf(millrace::SplitForSamples(input_, spec.plan()));
    const auto tasks = static_cast<uint32_t>(splits.size());
    proto::Task cut = common;
    for (uint32_t index = 0; index < tasks; ++index) {
      proto::Task task = common;
      task.set_index(index);
      AddPieces(input_, splits[index], *task.mutable_sample()->mutable_pieces());
      AddSources(spec, millrace::SampledPartition(index, tasks, common.maps()),
                 *task.mutable_read());
      cut.mutable_cut()->add_samples(Run(task).sample());
    }
    common.set_cut_points(Run(cut).cut_points());
  }

  proto::Result Map(proto::Task& task, Round& round) {
    task.mutable_map()->set_runs_path(folder_ / ("map-" + std::to_string(++maps_run_)));
    // What earlier maps have used of the allowance is gone.
    task.mutable_settings()->set_max_bad_records(
        base_.settings().max_bad_records() -
        static_cast<uint64_t>(result_.counters["bad_records"]));
    proto::Result result = RunCounted(task, round.tasks);
    for (const proto::Run& run : result.runs()) {
      proto::ReduceWork::Source& source = *round.partitions[run.partition()].add_sources();
      source.set_path(task.map().runs_path());
      *source.mutable_run() = run;
      source.set_map(round.tasks);
    }
    return result;
  }

  proto::Result RunCounted(proto::Task& task, uint32_t index) {
    const fs::path output = folder_ / "out";
    task.set_index(index);
    task.set_output_dir(output);
    proto::Result result = Run(task);
    for (const proto::Counter& counter : result.counters()) {
      int64_t& total = result_.counters[counter.name()];
      if (__builtin_add_overflow(total, counter.value(), &total)) {
        throw JobFailed{millrace::CounterOverflow(counter.name())};
      }
    }
    for (const std::string& warning : result.warnings()) {
      if (std::ranges::count(result_.warnings, warning) == 0) result_.warnings.push_back(warning);
    }
    named_files_ |= result.named_files();
    empty_parts_.push_back(result.empty_part());
    if (fs::exists(output)) GatherParts(output);
    return result;
  }

  void GatherParts(const fs::path& output) {
    for (const fs::directory_entry& part : fs::directory_iterator(output)) {
      std::ifstream file(part.path(), std::ios::binary);
      const std::string name = part.path().filename();
      if (!result_.parts.emplace(name, std::string(std::istreambuf_iterator(file), {})).second) {
        throw JobFailed{"two tasks wrote " + name + "; partition by what names the file"};
      }
    }
    fs::remove_all(output);
  }

  proto::Result Run(const proto::Task& task) const {
    millrace::Progress progress;
    proto::Report report = millrace::RunTask(task, define_, progress);
    if (report.has_failure()) throw JobFailed{report.failure().message()};
    return std::move(*report.mutable_result());
  }

  const internal::Define& define_;
  const fs::path folder_;
  proto::Task base_;
  millrace::Input input_;
  testing::Result result_;
  proto::Graph graph_;  // The latest.
  std::deque<Round> rounds_;
  uint64_t maps_run_ = 0;
  bool named_files_ = false;
  std::vector<std::string> empty_parts_;
};

}  // namespace

std::string testing::Result::text() const {
  std::string joined;
  for (const auto& [name, part] : parts) joined += part;
  return joined;
}

testing::Result internal::RunInProcess(const Define& define, const testing::Options& options) {
  testing::Result result;
  std::string folder = fs::temp_directory_path() / "millrace-test-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    result.error = "cannot make the folder " + folder;
    return result;
  }
  try {
    result = SequentialRun(define, options, folder).RunAll();
  } catch (const JobFailed& failure) {
    result.error = failure.why;
  }
  fs::remove_all(folder);
  return result;
}

}  // namespace mr
