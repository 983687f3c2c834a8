// Stands in for the master and a worker: runs a job's tasks one after another, in a temporary
// folder.
#include "mr/testing.h"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "common/limits.h"
#include "common/system/fd.h"
#include "engine/run_task.h"
#include "proto/checks.h"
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
    const proto::Plan plan = Plan();
    const std::vector<millrace::Split> splits = SplitsOf(millrace::SplitForMaps(input_, plan));
    *base_.mutable_surveys() = plan.surveys();
    base_.set_reducers(plan.reducers());
    base_.set_maps(static_cast<uint32_t>(splits.size()));
    if (plan.sample_tasks() != 0) Cut(plan);

    std::vector<proto::ReduceWork> reduces(plan.reducers());
    for (uint32_t map = 0; map < splits.size(); ++map) Map(map, splits[map], reduces);
    if (const auto failure = checks_.FirstFailure()) throw JobFailed{*failure};
    for (uint32_t partition = 0; partition < reduces.size(); ++partition) {
      proto::Task task = base_;
      *task.mutable_reduce() = reduces[partition];
      RunCounted(task, partition);
    }
    if (named_files_) {
      for (const std::string& name : empty_parts_) result_.parts.erase(name);
    }
    return result_;
  }

 private:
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

  proto::Plan Plan() {
    proto::Task task = base_;
    *task.mutable_plan() = input_;
    proto::Plan plan = Run(task).plan();
    plan.set_one_file_per_split(true);  // So that a test with several small files has several maps.
    return plan;
  }

  void Cut(const proto::Plan& plan) {
    proto::Task cut = base_;
    uint32_t index = 0;
    for (const millrace::Split& split : SplitsOf(millrace::SplitForSamples(input_, plan))) {
      proto::Task task = base_;
      task.set_index(index++);
      AddPieces(input_, split, *task.mutable_sample()->mutable_pieces());
      cut.mutable_cut()->add_samples(Run(task).sample());
    }
    base_.set_cut_points(Run(cut).cut_points());
  }

  void Map(uint32_t map, const millrace::Split& split, std::vector<proto::ReduceWork>& reduces) {
    proto::Task task = base_;
    AddPieces(input_, split, *task.mutable_map()->mutable_pieces());
    task.mutable_map()->set_runs_path(folder_ / ("map-" + std::to_string(map)));
    // What earlier maps have used of the allowance is gone.
    task.mutable_settings()->set_max_bad_records(
        base_.settings().max_bad_records() -
        static_cast<uint64_t>(result_.counters["bad_records"]));
    const proto::Result result = RunCounted(task, map);
    checks_.Add(result);
    for (const proto::Run& run : result.runs()) {
      proto::ReduceWork::Source& source = *reduces[run.partition()].add_sources();
      source.set_path(task.map().runs_path());
      *source.mutable_run() = run;
      source.set_map(map);
    }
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
  millrace::CheckTotals checks_;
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
