// From one worker's store to another's files, through all but gRPC.
#include <random>

#include "common/limits.h"
#include "tests/worker/fixture.h"
#include "worker/shuffle/fetcher.h"
#include "worker/shuffle/run_receiver.h"

namespace millrace {
namespace {

class ShuffleTest : public WithWorkFolder {
 protected:
  using RunsByMap = std::map<uint32_t, std::vector<std::string>>;
  static constexpr uint32_t kReducers = 70;
  static constexpr uint32_t kRunsThatArePacked = 400;
  static constexpr size_t kBytesThatAreLinked = 40'000;

  ShuffleTest() { fetcher_.Open({"job"}, "me"); }

  // Each of its partitions gets no run, one, or a few. Returns their file.
  Path AddMap(uint32_t map, uint32_t runs = 2 * kReducers, size_t least_bytes = 1) {
    proto::Result result;
    std::string bytes;
    for (uint32_t i = 0; i < runs; ++i) {
      const uint32_t partition = i == 0 ? 0 : random_() % kReducers;
      std::string run(least_bytes + random_() % 200, '\0');
      for (char& byte : run) byte = static_cast<char>(random_());
      IndexedRun{partition, 1, bytes.size(), run.size()}.CopyTo(*result.add_runs());
      bytes += run;
      expected_[partition][map].push_back(run);
    }
    const std::shared_ptr<Scratch> file = folder_->NewScratch("runs");
    EXPECT_TRUE(WriteFile(file->path(), bytes).ok());
    EXPECT_TRUE(runs_->Add(std::to_string(map), file, kReducers, result).ok());
    Announce(map, std::to_string(map));
    return file->path();
  }

  void Announce(uint32_t map, const std::string& attempt_id) {
    proto::FinishedMaps page;
    page.set_job_id("job");
    proto::FinishedMaps::Entry& entry = *page.add_entries();
    entry.set_map(map);
    entry.set_attempt_id(attempt_id);
    entry.set_worker_id(std::to_string(map % 3));
    fetcher_.AddMaps(page);
  }

  RunsByMap Fetched(uint32_t partition, uint32_t maps) {
    const auto input = std::get<ReduceInput>(fetcher_.Gather({"job"}, partition, maps, {}));
    const std::string bytes = ReadFile(input.file->path()).value_or("");
    RunsByMap runs;
    for (const auto& [map, run] : input.fetched) {
      const std::string linked = run.link ? ReadFile(run.link->path()).value() : "";
      runs[map].push_back((run.link ? linked : bytes).substr(run.offset, run.length));
    }
    return runs;
  }

  proto::RunsLost Lost(uint32_t maps) {
    return std::get<proto::RunsLost>(fetcher_.Gather({"job"}, 0, maps, {}));
  }

  absl::Status Transport(const proto::FetchRequest& request, const ChunkSink& sink,
                         const std::stop_token& stop) {
    if (frozen_) {
      Eventually([&] { return stop.stop_requested(); });
      return absl::CancelledError("");
    }
    constexpr std::array<size_t, 4> kChunkBytes = {7, 100, 4'096, 1'000'000};
    proto::FetchRequest heard = request;
    if (is_elsewhere_) heard.set_disk_id("another machine's");
    SendRuns(store_, heard, kChunkBytes[calls_++ % kChunkBytes.size()], [&](auto& chunk) {
      sent_bytes_ += chunk.data().size();
      for (auto& file : *chunk.mutable_files()) {
        if (is_out_of_sight_) file.set_path("/nowhere" + file.path());
      }
      return sink(chunk);
    });
    return absl::OkStatus();
  }

  std::mt19937 random_{1};
  std::map<uint32_t, RunsByMap> expected_;  // By partition.
  std::atomic<size_t> calls_ = 0;
  std::atomic<size_t> sent_bytes_ = 0;
  std::atomic<bool> frozen_ = false;
  std::atomic<bool> is_elsewhere_ = false;
  std::atomic<bool> is_out_of_sight_ = false;
  RunStore store_{*folder_};
  const std::shared_ptr<ShuffleRuns> runs_ = store_.Open({"job"});
  Fetcher fetcher_{*folder_, 3, Fetcher::Nearby::kLink,
                   [this](const Peer&, const auto&... rest) { return Transport(rest...); }};
};

TEST_F(ShuffleTest, EveryRunArrivesOnceWhateverTheChunks) {
  constexpr uint32_t kMaps = 12;
  proto::Prefetch prefetch;
  prefetch.set_job_id("job");
  for (uint32_t number = 0; number < kReducers; number += 2) prefetch.add_partitions(number);
  fetcher_.Expect(prefetch);
  for (uint32_t map = 0; map < kMaps; ++map) {
    map % 4 < 2 ? AddMap(map) : AddMap(map, kRunsThatArePacked);
  }
  for (uint32_t partition = 0; partition < kReducers; ++partition) {
    ASSERT_EQ(Fetched(partition, kMaps), expected_[partition]) << partition;
    fetcher_.Forget({"job"}, partition);
  }
}

TEST_F(ShuffleTest, ANeighboursLargeRunsAreNeitherCopiedNorCountedTwice) {
  const Path file = AddMap(0, 20, kBytesThatAreLinked);
  const uint64_t used_bytes = folder_->used_bytes();
  for (uint32_t partition = 0; partition < kReducers; ++partition) {
    ASSERT_EQ(Fetched(partition, 1), expected_[partition]) << partition;
  }
  EXPECT_EQ(sent_bytes_, 0);
  EXPECT_EQ(folder_->used_bytes(), used_bytes);
  EXPECT_EQ(hard_link_count(file), 2);
  for (uint32_t partition = 0; partition < kReducers; ++partition) {
    fetcher_.Forget({"job"}, partition);
  }
  EXPECT_TRUE(Eventually([&] { return hard_link_count(file) == 1; }));
}

TEST_F(ShuffleTest, LinkedRunsOutlastTheirMakersFile) {
  const Path file = AddMap(0, 3, kBytesThatAreLinked);
  ASSERT_EQ(Fetched(0, 1), expected_[0]);
  ASSERT_TRUE(remove(file));
  EXPECT_EQ(Fetched(0, 1), expected_[0]);
}

TEST_F(ShuffleTest, ALinkIsGivenUpOnceItsMapHasRunAgain) {
  AddMap(0, 3, kBytesThatAreLinked);
  ASSERT_EQ(Fetched(0, 1), expected_[0]);
  Announce(0, "with the same digest");
  EXPECT_THAT(Lost(1).map_attempts(), ElementsAre("with the same digest"));
}

TEST_F(ShuffleTest, RunsAreSentToAnotherMachine) {
  is_elsewhere_ = true;
  const Path file = AddMap(0, 3, kBytesThatAreLinked);
  EXPECT_EQ(Fetched(0, 1), expected_[0]);
  EXPECT_EQ(hard_link_count(file), 1);
}

TEST_F(ShuffleTest, RunsThatCannotBeLinkedAreSent) {
  is_out_of_sight_ = true;
  AddMap(0, 3, kBytesThatAreLinked);
  EXPECT_EQ(Fetched(0, 1), expected_[0]);
  EXPECT_GE(sent_bytes_, kBytesThatAreLinked);
}

TEST_F(ShuffleTest, OnlyAMapsOutputInAWorkFolderIsLinked) {
  const auto inode_of = [](const Path& path) {
    struct stat about = {};
    EXPECT_EQ(stat(path.c_str(), &about), 0);
    return about.st_ino;
  };
  const Path& top = folder_->path();
  const Path outside = work_dir_ / "runs-1";
  for (const Path& path : {outside, top / "runs-90", top / "blob-91"}) {
    ASSERT_TRUE(WriteFile(path, "x").ok());
  }
  create_symlink(outside, top / "runs-92");
  const Path false_folder = work_dir_ / "mr-worker-0123456789abcdef";
  create_symlink(work_dir_, false_folder);
  const Path cut_short = outside.native() + '\0' + (top / "runs-90").native();

  RunLinks links(*folder_);
  for (const Path& path : {outside, top / "blob-91", top / "runs-92", top / "../runs-1",
                           false_folder / "runs-1", cut_short}) {
    EXPECT_EQ(links.Link(path, inode_of(path)), nullptr) << path;
  }
  EXPECT_EQ(links.Link(top / "runs-90", inode_of(outside)), nullptr);
  EXPECT_NE(links.Link(top / "runs-90", inode_of(top / "runs-90")), nullptr);
}

TEST_F(ShuffleTest, AFileThatIsGoneOrCutShortLosesOnlyItsMap) {
  for (uint32_t map = 0; map < 9; ++map) {
    const Path file = AddMap(map);
    if (map == 0) resize_file(file, 0);
    if (map == 6) remove(file);
  }
  const proto::RunsLost lost = Lost(9);
  EXPECT_THAT(lost.map_attempts(), ElementsAre("0", "6"));
  EXPECT_FALSE(lost.unreachable());
}

TEST_F(ShuffleTest, APackThatIsGoneLosesOnlyThePackedMaps) {
  for (uint32_t map = 0; map < 9; ++map) {
    map == 0 || map == 6 ? AddMap(map, kRunsThatArePacked) : AddMap(map);
  }
  ASSERT_TRUE(remove(folder_->path() / "pack-2"));
  EXPECT_THAT(Lost(9).map_attempts(), ElementsAre("0", "6"));
}

TEST_F(ShuffleTest, ADiscardLeavesAPackWhole) {
  constexpr uint32_t kMaps = 60;  // Enough for a pack of a size that a discard would shorten.
  for (uint32_t map = 0; map < kMaps; ++map) AddMap(map, kRunsThatArePacked);
  const uint64_t used_bytes = folder_->used_bytes();
  ASSERT_GT(file_size(folder_->path() / "pack-2"), 2 * kMiB);
  store_.Discard({"job"}, kReducers - 1);
  EXPECT_EQ(folder_->used_bytes(), used_bytes);
  EXPECT_EQ(Fetched(kReducers - 1, kMaps), expected_[kReducers - 1]);
}

TEST_F(ShuffleTest, ADiscardCutsReducedPartitionsOffAMapsFile) {
  const std::shared_ptr<Scratch> file = folder_->NewScratch("runs");
  ASSERT_TRUE(WriteFile(file->path(), std::string(3 * kMiB, 'x')).ok());
  proto::Result result;
  for (uint32_t i = 0; i < 3; ++i) IndexedRun{2 - i, 1, i * kMiB, kMiB}.CopyTo(*result.add_runs());
  ASSERT_TRUE(runs_->Add("0", file, 3, result).ok());
  store_.Discard({"job"}, 1);
  Eventually([&] { return file_size(file->path()) != 3 * kMiB; });
  EXPECT_EQ(file_size(file->path()), 2 * kMiB);
}

TEST_F(ShuffleTest, AZeroedIndexIsNotTakenForEmptyPartitions) {
  AddMap(0);
  const Path index = folder_->path() / "index-1";
  ASSERT_TRUE(WriteFile(index, std::string(file_size(index), '\0')).ok());
  EXPECT_THAT(Lost(1).map_attempts(), ElementsAre("0"));
}

TEST_F(ShuffleTest, AFrozenSourceIsGivenUp) {
  frozen_ = true;
  AddMap(0);
  const std::jthread heartbeat([&](const std::stop_token& stop) {
    Eventually([&] {
      fetcher_.EndSilentCalls(std::chrono::milliseconds(10));
      return stop.stop_requested();
    });
  });
  EXPECT_THAT(Lost(1).why(), HasSubstr("does not answer"));
}

TEST_F(ShuffleTest, ARunOutsideItsFileIsRefused) {
  const std::shared_ptr<Scratch> file = folder_->NewScratch("runs");
  ASSERT_TRUE(WriteFile(file->path(), "12345").ok());
  for (const IndexedRun run :
       {IndexedRun{0, 1, 1, 5}, {0, 1, UINT64_MAX, 2}, {kReducers, 1, 0, 5}}) {
    proto::Result result;
    run.CopyTo(*result.add_runs());
    EXPECT_TRUE(absl::IsDataLoss(runs_->Add("0", file, kReducers, result).status()));
  }
}

TEST_F(ShuffleTest, AnAnswerOfTheWrongLengthIsTheSourcesFault) {
  FetchCall call = {0, {}, {}, {0}, {folder_->NewScratch("fetched")}};
  call.request.add_partitions(0);
  for (const std::string data : {"123", "1234", "12345"}) {
    proto::FetchChunk chunk;
    chunk.add_headers()->mutable_run()->set_length(4);
    chunk.set_data(data);
    RunLinks links(*folder_);
    RunReceiver receiver(call, links);
    receiver.Take(chunk);
    EXPECT_EQ(receiver.Finish(absl::OkStatus()).source_error.ok(), data == "1234");
  }
}

}  // namespace
}  // namespace millrace
