#include <sys/stat.h>

#include "common/limits.h"
#include "common/sha256.h"
#include "tests/worker/fixture.h"
#include "worker/disk/blob_cache.h"

namespace millrace {
namespace {

using WorkFolderTest = WithWorkFolder;

TEST_F(WorkFolderTest, ScratchIsCountedAndGoesWithItsLastUser) {
  std::shared_ptr<Scratch> scratch = folder_->NewScratch("test");
  const Path path = scratch->path();
  ASSERT_TRUE(MakeFolders(path / "deep").ok());
  EXPECT_EQ(scratch->Extend(10), 0);
  EXPECT_EQ(scratch->Extend(5), 10);
  EXPECT_EQ(folder_->used_bytes(), 15);
  scratch.reset();
  EXPECT_EQ(folder_->used_bytes(), 0);
  EXPECT_TRUE(Eventually([&] { return !exists(path); }));
}

TEST_F(WorkFolderTest, ANewWorkerRemovesOnlyDeadWorkersFolders) {
  const Path dead = work_dir_ / "mr-worker-0123456789abcdef";
  const Path lockless = work_dir_ / "mr-worker-fedcba9876543210";
  const Path misnamed = work_dir_ / "mr-worker-notes";
  const Path link = work_dir_ / "mr-worker-aaaaaaaaaaaaaaaa";
  for (const Path& path : {dead, lockless, misnamed}) ASSERT_TRUE(MakeFolders(path / "a").ok());
  for (const Path& path : {dead, misnamed}) ASSERT_TRUE(WriteFile(path / "lock", "").ok());
  create_symlink(misnamed, link);
  const Path half_made = work_dir_ / "mr-worker-bbbbbbbbbbbbbbbb";
  create_directory(half_made);

  const Path second = WorkFolder::Make(work_dir_).value()->path();
  EXPECT_FALSE(exists(second));
  EXPECT_FALSE(exists(dead));
  EXPECT_FALSE(exists(half_made));
  for (const Path& kept : {lockless / "a", link / "a", folder_->path()}) {
    EXPECT_TRUE(exists(kept)) << kept;
  }
}

TEST_F(WorkFolderTest, WorkersThatStartTogetherEachKeepAFolder) {
  const auto come_and_go = [&] {
    for (int i = 0; i < 100; ++i) {
      const auto folder = WorkFolder::Make(work_dir_);
      ASSERT_TRUE(folder.ok()) << folder.status();
      EXPECT_TRUE(WriteFile((*folder)->path() / "file", "").ok());
    }
  };
  std::vector<std::jthread> workers(4);
  for (auto& worker : workers) worker = std::jthread(come_and_go);
}

class BlobCacheTest : public WithWorkFolder {
 protected:
  static constexpr BlobCache::Use kRead = BlobCache::Use::kRead;

  // A mebibyte of `letter`, which the master then has.
  BlobCache::Pin Hold(char letter) { return Hold(std::string(kMiB, letter)); }
  BlobCache::Pin Hold(const std::string& bytes) {
    Sha256 hash;
    hash.Add(bytes);
    proto::Blob blob;
    blob.set_sha256(hash.Finish());
    blob.set_size_bytes(bytes.size());
    master_[blob.sha256()] = bytes;
    return cache_.Hold(blob);
  }

  void RunJobs(std::string_view letters) {
    for (const char letter : letters) {
      EXPECT_EQ(ReadFile(cache_.Get(Hold(letter), kRead, {}).value()->path()).value(),
                std::string(kMiB, letter));
      cache_.Trim();
    }
  }

  std::map<std::string, std::string> master_;
  std::string downloads_;  // Each one's letter.
  BlobCache cache_{*folder_, 2 * kMiB,
                   [this](const proto::Blob& blob, const auto& sink, auto) {
                     downloads_ += master_.at(blob.sha256()).front();
                     return sink(master_.at(blob.sha256()));
                   },
                   work_dir_};
};

TEST_F(BlobCacheTest, TheLeastRecentlyUsedGoes) {
  RunJobs("abacab");
  EXPECT_EQ(downloads_, "abcb");
  EXPECT_EQ(folder_->used_bytes(), 2 * kMiB);
}

TEST_F(BlobCacheTest, APinnedBlobStays) {
  const BlobCache::Pin pin = Hold('a');
  RunJobs("abcda");
  EXPECT_EQ(downloads_, "abcd");
}

TEST_F(BlobCacheTest, SlotsShareOneDownload) {
  const BlobCache::Pin pin = Hold('a');
  std::vector<std::jthread> slots(8);
  for (auto& slot : slots)
    slot = std::jthread([&] { EXPECT_TRUE(cache_.Get(pin, kRead, {}).ok()); });
  slots.clear();
  EXPECT_EQ(downloads_, "a");
}

TEST_F(BlobCacheTest, ABlobThatATaskWroteToIsDownloadedAgain) {
  const Path path = cache_.Get(Hold('a'), kRead, {}).value()->path();
  ASSERT_EQ(chmod(path.c_str(), 0755), 0);
  ASSERT_TRUE(WriteFile(path, std::string(kMiB, 'x')).ok());
  RunJobs("a");
  EXPECT_EQ(downloads_, "aa");
}

TEST_F(BlobCacheTest, OnlyAProgramThatIsRunSharesTheMastersFile) {
  const auto links = [&](const std::string& bytes, BlobCache::Use use) {
    const BlobCache::Pin pin = Hold(bytes);
    for (const auto& [sha256, held] : master_) {
      if (held != bytes) continue;
      EXPECT_TRUE(WriteFile(work_dir_ / sha256, bytes).ok());
    }
    const Path path = cache_.Get(pin, use, {}).value()->path();
    EXPECT_EQ(ReadFile(path).value(), bytes);
    return hard_link_count(path);
  };
  EXPECT_EQ(links("\177ELF job", BlobCache::Use::kRun), 2);
  EXPECT_EQ(links("\177ELF side file", kRead), 1);
  EXPECT_EQ(links("#!/bin/sh", BlobCache::Use::kRun), 1);
  EXPECT_EQ(downloads_, "");
}

TEST_F(BlobCacheTest, ADamagedDownloadIsNotKept) {
  const BlobCache::Pin pin = Hold('a');
  master_.begin()->second.back() = 'x';
  EXPECT_TRUE(absl::IsDataLoss(cache_.Get(pin, kRead, {}).status()));
  RunJobs("a");
}

}  // namespace
}  // namespace millrace
