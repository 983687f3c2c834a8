// What a task reports to its worker.
#include <gmock/gmock.h>
#include <mr/job.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "common/limits.h"
#include "engine/run_task.h"
#include "engine/sort/buckets.h"
#include "tests/engine/scratch.h"

namespace millrace {
namespace {

using WordJob = mr::Job<std::string_view, int64_t>;

void MapWords(WordJob& job) {
  job.Map([](std::string_view line, auto& out) {
    for (const std::string_view word : mr::Words(line)) out.Emit(word, 1);
  });
}

proto::Task WithBuffer(proto::Task task, size_t bytes) {
  proto::Param& param = *task.mutable_settings()->add_params();
  param.set_name("millrace.buffer.bytes");
  param.set_value(std::to_string(bytes));
  return task;
}

class TaskTest : public ScratchTest {
 protected:
  proto::Task MapTask(const std::string& text) const {
    proto::Task task;
    task.set_protocol(kTaskProtocol);
    task.set_reducers(3);
    task.set_memory_bytes(512 * kMiB);
    task.set_scratch_dir(folder_);
    task.mutable_map()->set_runs_path(folder_ + "/map-runs");
    *task.mutable_map()->add_pieces() = Write("in", text);
    return task;
  }

  template <class K, class V>
  static proto::Report ReportOf(void (*define)(mr::Job<K, V>&), const proto::Task& task) {
    Progress progress;
    return RunTask(task, mr::internal::Erase(define), progress);
  }
};

TEST_F(TaskTest, AFileThatCannotBeUsedIsBlamedOnTheMachine) {
  proto::Task task = MapTask("a\n");
  const auto kind = [&] { return ReportOf(MapWords, task).failure().kind(); };
  Write("in", "longer\n");
  EXPECT_EQ(kind(), proto::Failure::KIND_MACHINE);
  std::filesystem::remove(folder_ + "/in");
  EXPECT_EQ(kind(), proto::Failure::KIND_MACHINE);
  task = MapTask("a\n");
  task.mutable_map()->set_runs_path(folder_ + "/absent/runs");
  EXPECT_EQ(kind(), proto::Failure::KIND_MACHINE);
}

TEST_F(TaskTest, ASortOfAFewGigabytesHasMoreReducersThanOtherJobs) {
  const auto reducers = [&](void (*define)(WordJob&), uint64_t input_bytes) {
    proto::Task task = MapTask("");
    task.mutable_plan()->set_input_bytes(input_bytes);
    return ReportOf(define, task).result().plan().reducers();
  };
  const auto sort = +[](WordJob& job) {
    MapWords(job);
    job.PartitionByRange();
  };
  EXPECT_EQ(reducers(sort, 32 * kMiB), 1);
  EXPECT_EQ(reducers(sort, 200 * kMiB), 4);
  EXPECT_EQ(reducers(sort, 600 * kMiB), 10);
  EXPECT_EQ(reducers(MapWords, 600 * kMiB), 5);
  EXPECT_EQ(reducers(sort, 1500 * kMiB), 16);
  EXPECT_EQ(reducers(sort, 10 * kGiB), 80);
}

TEST_F(TaskTest, JobCodeCanBlameTheMachineForAFileOfItsOwn) {
  const auto spool = +[](WordJob& job) {
    job.Map([](std::string_view, auto& out) {
      errno = EIO;
      out.task().FailFileAccess("write", "spool");
    });
  };
  const proto::Failure failure = ReportOf(spool, MapTask("a\n")).failure();
  EXPECT_EQ(failure.kind(), proto::Failure::KIND_MACHINE);
  EXPECT_EQ(failure.message(), "cannot write spool: Input/output error");
}

TEST_F(TaskTest, ALongLineIsBlamedOnMemoryOnlyIfMoreWouldRaiseTheLimit) {
  proto::Task task = MapTask(std::string(kMaxRecordBytes + 1, 'x'));
  task.set_memory_bytes(4 * kMaxRecordBytes - 4);
  EXPECT_EQ(ReportOf(MapWords, task).failure().kind(), proto::Failure::KIND_MEMORY);
  task.set_memory_bytes(4 * kMaxRecordBytes);
  EXPECT_EQ(ReportOf(MapWords, task).failure().kind(), proto::Failure::KIND_JOB);
}

TEST_F(TaskTest, SpilledBytesCountEveryRunThatIsWritten) {
  constexpr uint64_t kHeader = 16, kRecord = 2 + 1 + 8;
  proto::Task task = MapTask("a b c d e f g h i j k l m\n");
  task.set_reducers(1);
  EXPECT_EQ(ReportOf(MapWords, task).result().spilled_bytes(), kHeader + 13 * kRecord);

  // With no buffer each record is a run, and a merge takes two runs at a time.
  task = WithBuffer(MapTask("a b c\n"), 0);
  task.set_reducers(1);
  const proto::Result mapped = ReportOf(MapWords, task).result();
  EXPECT_EQ(mapped.spilled_bytes(), 3 * (kHeader + kRecord));

  const std::string path = task.map().runs_path();
  task.set_output_dir(folder_ + "/out");
  for (const proto::Run& run : mapped.runs()) {
    proto::ReduceWork::Source& source = *task.mutable_reduce()->add_sources();
    source.set_path(path);
    *source.mutable_run() = run;
  }
  EXPECT_EQ(ReportOf(MapWords, task).result().spilled_bytes(), 2 * kHeader + (2 + 3) * kRecord);
}

TEST_F(TaskTest, CountersAreReportedWhileJobCodeWaits) {
  static std::atomic<bool> was_seen;
  was_seen = false;
  const auto wait = +[](WordJob& job) {
    job.MapTask([early = job.AddCounter("early")](mr::Task& task, mr::Lines&, auto&) {
      early.Add(7);
      task.CounterNamed("late").Add(-2);
      for (int tries = 0; !was_seen && tries < 6000; ++tries, usleep(10'000)) task.Progress();
    });
  };
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const UniqueFd reports(ends[0]);
  const std::jthread executable([&, task = Write("task", MapTask("a\n").SerializeAsString())] {
    const UniqueFd report_fd(ends[1]);
    const std::string number = std::to_string(ends[1]);
    const char* words[] = {"job", "--task", task.path().c_str(), "--report-fd", number.c_str()};
    mr::Main(5, const_cast<char**>(words), wait);
  });
  for (uint32_t size = 0; ReadFully(reports.get(), reinterpret_cast<char*>(&size), 4) == 4;) {
    std::string bytes(size, '\0');
    proto::Report report;
    ASSERT_EQ(ReadFully(reports.get(), bytes.data(), size), size);
    ASSERT_TRUE(report.ParseFromString(bytes));
    std::map<std::string, int64_t> counters;
    for (const auto& each : report.progress().counters()) counters[each.name()] = each.value();
    if (counters == decltype(counters){{"early", 7}, {"late", -2}}) was_seen = true;
  }
  EXPECT_TRUE(was_seen);
}

// Emits each line's two numbers as a key, with the collector that -D with= names.
struct Entry {
  int32_t group;
  int32_t rank;
};

void CollectWith(mr::Job<Entry, int64_t>& job) {
  const std::string with = job.Param("with", "", "");
  const auto has = [&](std::string_view name) { return with.find(name) != std::string::npos; };
  job.Map([](std::string_view line, auto& out) {
    Entry entry;
    if (mr::Scan(line, "{} {}", entry.group, entry.rank)) out.Emit(entry, 1);
  });
  const auto add_up = [moves = has("moves")](mr::Task&, auto& groups, auto& out) {
    for (auto& group : groups) {
      int64_t sum = 0;
      for (const auto& record : group) sum += record.value;
      out.Emit(moves && sum == 1 ? Entry{} : group.key(), sum);
    }
  };
  if (has("fold")) job.Combine(std::plus<>());
  if (has("run")) job.CombineRun(add_up);
  if (has("buckets")) job.CombineBuckets(add_up);
  if (has("first")) job.KeepFirst(20);
  if (has("cutoffs")) job.GroupBy<&Entry::group>();
  if (has("elsewhere")) job.PartitionWith([](const Entry& key, int) { return key.group % 2; });
  if (has("repeatable")) job.Repeatable();
}

class DigestTest : public TaskTest {
 protected:
  DigestTest() {
    std::mt19937 random(1);
    for (int i = 0; i < 20'000; ++i) {
      text_ += std::to_string(random() % 200) + " " + std::to_string(random() % 50) + "\n";
    }
  }

  uint64_t Digest(const std::string& with, size_t buffer_bytes, const std::string& more = "") {
    proto::Task task = WithBuffer(MapTask(text_ + more), buffer_bytes);
    proto::Param& param = *task.mutable_settings()->add_params();
    param.set_name("with");
    param.set_value(with);
    const proto::Report report = ReportOf(CollectWith, task);
    EXPECT_TRUE(report.has_result()) << report.failure().message();
    return report.result().digest();
  }

  std::string text_;
};

TEST_F(DigestTest, FollowsTheRecordsAndNotTheMemory) {
  for (const char* with : {"", "fold", "first", "first cutoffs", "fold first", "run", "fold run",
                           "run first", "buckets", "fold buckets"}) {
    const uint64_t ample = Digest(with, kGiB);
    for (const size_t bytes : {8'000, 100'000, 400'000}) {
      EXPECT_EQ(Digest(with, bytes), ample) << with << " " << bytes;
      EXPECT_NE(Digest(with, bytes, "7 -1\n"), ample) << with << " " << bytes;
    }
  }
}

TEST_F(DigestTest, FollowsThePartitions) { EXPECT_NE(Digest("elsewhere", kGiB), Digest("", kGiB)); }

TEST_F(DigestTest, FollowsTheSpillsOfACombinerThatMovesRecordsToOtherKeys) {
  EXPECT_NE(Digest("run moves", 100'000), Digest("run moves", kGiB));
  EXPECT_EQ(Digest("run moves", kGiB), Digest("run moves", kGiB));
}

TEST_F(DigestTest, IsNotTakenOfARepeatableJob) {
  EXPECT_EQ(Digest("run repeatable", 100'000, "7 -1\n"), Digest("run repeatable", kGiB));
}

// Adds up lines of a key and an amount, in the first of two rounds.
template <class K>
void AddUp(mr::Job<K, int64_t>& job) {
  job.Map([](std::string_view line, auto& out) {
    K key = {};
    int64_t amount = 0;
    if (mr::Scan(line, "{} {}", key, amount)) out.Emit(key, amount);
  });
  job.Combine(std::plus<>());
  job.template Then<K>("keys", [](auto& group, auto& out) { out.Emit(group.key()); });
}

// Between them, these sizes of buffer take a map through its hash table, its dense table, and a
// bypass of both.
class FoldedMapTest : public TaskTest {
 protected:
  static constexpr size_t kBuffers[] = {30'000, 400'000, 3'000'000, kGiB};

  // Each key comes twice, far apart. They have up to 25 digits if `pads`.
  static std::string Lines(int keys, bool pads) {
    std::string text;
    for (int i = 0; i < 2 * keys; ++i) {
      const int key = i * 7919 % keys;
      text += std::string(pads ? key % 21 : 0, '0') + std::to_string(key) + " 1\n";
    }
    return text;
  }

  template <class K>
  proto::Result Map(const std::string& text, size_t buffer_bytes) {
    const proto::Report report = ReportOf(AddUp<K>, WithBuffer(MapTask(text), buffer_bytes));
    EXPECT_TRUE(report.has_result()) << report.failure().message();
    return report.result();
  }

  template <class K>
  void ExpectTheDigestToFollowTheRecords(bool pads) {
    const std::string text = Lines(20'000, pads), longer(pads ? 20 : 0, '0');
    const auto with = [&](const std::string& amounts) {
      return text + longer + "1 " + amounts[0] + "\n" + longer + "2 " + amounts[1] + "\n3 " +
             amounts[2] + "\n4 " + amounts[3] + "\n";
    };
    const uint64_t ample = Map<K>(with("1212"), kGiB).digest();
    for (const size_t bytes : kBuffers) {
      EXPECT_EQ(Map<K>(with("1212"), bytes).digest(), ample) << bytes;
      EXPECT_NE(Map<K>(with("2112"), bytes).digest(), ample) << bytes;
      EXPECT_NE(Map<K>(with("1221"), bytes).digest(), ample) << bytes;
    }
  }
};

TEST_F(FoldedMapTest, ItsDigestFollowsTheRecordsAndNotTheMemory) {
  ExpectTheDigestToFollowTheRecords<int64_t>(false);
  ExpectTheDigestToFollowTheRecords<std::string_view>(true);
}

TEST_F(FoldedMapTest, ItsSizeIsThatOfItsKeysWhateverItsMemory) {
  constexpr double kRecordBytes = 2 + 8 + 8;
  for (const int keys : {0, 1024, 20'000}) {
    const std::string text = Lines(keys, false);
    const uint64_t ample = Map<int64_t>(text, kGiB).record_bytes();
    EXPECT_NEAR(ample, keys * kRecordBytes, keys <= 1024 ? 0 : keys * kRecordBytes / 10);
    for (const size_t bytes : kBuffers) EXPECT_EQ(Map<int64_t>(text, bytes).record_bytes(), ample);
  }
}

TEST_F(FoldedMapTest, ItDealsIntoBucketsOnlyWhatItCannotFold) {
  const auto deals = [&](const std::string& text, size_t buffer_bytes) {
    std::vector<StoredRun> runs;
    const proto::Result result = Map<std::string_view>(text, buffer_bytes);
    for (const proto::Run& run : result.runs()) {
      runs.push_back({folder_ + "/map-runs", {0, run.offset(), run.length()}});
    }
    Round folding;
    folding.fold_in_place = [](auto) {};
    return !TakeRunsInBuckets(folding, runs).empty();
  };
  std::string in_pairs;
  for (int i = 0; i < 40'000; ++i) in_pairs += std::to_string(i / 2) + " 1\n";
  EXPECT_TRUE(deals(Lines(20'000, false), 400'000));
  EXPECT_FALSE(deals(Lines(20'000, false), kGiB));
  EXPECT_FALSE(deals(in_pairs, 400'000));
}

TEST_F(FoldedMapTest, AHotKeyIsFoldedEvenAmongKeysThatAreNot) {
  std::string text;
  for (int i = 0; i < 100'000; ++i) text += std::to_string(i % 4 == 0 ? 0 : i) + " 1\n";
  proto::Task task = WithBuffer(MapTask(text), 400'000);
  task.set_reducers(16);
  std::vector<uint64_t> bytes(task.reducers());
  const proto::Result result = ReportOf(AddUp<std::string_view>, task).result();
  for (const proto::Run& run : result.runs()) bytes[run.partition()] += run.length();
  EXPECT_LT(std::ranges::max(bytes), std::ranges::min(bytes) * 3 / 2);
}

}  // namespace
}  // namespace millrace
