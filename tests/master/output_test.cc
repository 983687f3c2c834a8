// From submission to the output folder.
#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mount.h>

#include "master/admission.h"
#include "master/output/commit.h"
#include "master/output/leftovers.h"
#include "tests/master/scratch.h"

namespace millrace {
namespace {

using enum absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

class OutputTest : public WithScratch {
 protected:
  OutputTest() {
    Write("data/in");
    proto::Blob& empty = *submission_.mutable_executable();
    empty.set_sha256("e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    EXPECT_TRUE(blobs_->Add(empty, [] { return std::nullopt; }).ok());
    submission_.set_working_dir(root_ / "data");
    submission_.add_inputs("in");
    submission_.set_max_attempts(1);
    submission_.mutable_settings()->set_output(out_);
  }

  absl::StatusOr<AdmittedJob> TryAdmit(bool is_private = false) {
    submission_.set_request_id(RandomHex(8));
    return Admit(submission_, Time(), {"this test", is_private}, *store_, *blobs_);
  }

  // Admits a job whose attempts wrote `files`, each under ATTEMPT/NAME.
  void Work(const Files& files, bool is_private = false) {
    job_ = TryAdmit(is_private).value();
    for (const auto& [name, content] : files) Write(Path(spec().attempts_dir) / name, content);
  }

  void GatherAReplacement(bool is_private = false) {
    for (const auto& [name, content] : old_) Write(out_ / name, content);
    submission_.set_overwrite(true);
    Work({{"a/part", "new"}}, is_private);
    ASSERT_OK(GatherOutput(spec(), {{"a", ""}}));
  }

  absl::Status Publish(const std::vector<Part>& parts = {}) {
    return PublishOutput(spec(), parts, /*is_resumed=*/true);
  }

  void ExpectOnly(const Files& output) {
    EXPECT_EQ(Read(out_), output);
    EXPECT_THAT(List("data"), ElementsAre("in", "out"));
  }

  const JobSpec& spec() const { return *job_.spec; }
  Claim claim() const { return {spec().output, spec().id}; }

  const Path out_ = root_ / "data/out";
  const Files old_ = {{"_SUCCESS", ""}, {"part", "old"}, {"extra", "old"}};
  const Files new_ = {{"_SUCCESS", ""}, {"part", "new"}};
  const std::unique_ptr<JobStore> store_ = JobStore::OpenInMemory({}).value();
  const std::unique_ptr<BlobStore> blobs_ =
      BlobStore::Open(root_ / "blobs", {.capacity_bytes = kMiB, .durable = false}).value();
  proto::Submission submission_;
  AdmittedJob job_;
};

TEST_F(OutputTest, OnlyWinnersFilesAppearAndEveryStepMayBeRepeated) {
  Work({{"a/sub/1", "1"}, {"a/empty", ""}, {"b/sub/2", "2"}, {"b/part", "3"}, {"loser/part", "4"}});
  for (int i = 0; i < 2; ++i) ASSERT_OK(GatherOutput(spec(), {{"a", "empty"}, {"b", ""}}));
  EXPECT_FALSE(exists(out_));
  for (int i = 0; i < 2; ++i) ASSERT_OK(Publish());
  for (int i = 0; i < 2; ++i) ASSERT_OK(claim().Release());
  ExpectOnly({{"_SUCCESS", ""}, {"part", "3"}, {"sub/1", "1"}, {"sub/2", "2"}});
}

TEST_F(OutputTest, ARepeatedNameFailsTheJobAndLeavesNothing) {
  Work({{"a/part", "1"}, {"b/part", "2"}});
  EXPECT_THAT(GatherOutput(spec(), {{"a", ""}, {"b", ""}}),
              IsError(kAlreadyExists, "two files named part"));
  ASSERT_OK(claim().Release());
  EXPECT_THAT(List("data"), ElementsAre("in"));
}

TEST_F(OutputTest, PartsThatAreNotAsWrittenAreFoundBeforeAnythingMoves) {
  Work({{"a/1", "whole"}, {"b/sub/2", "cut"}, {"c/other", ""}});
  const std::vector<Part> parts = {
      {"a", "", {{"1", 5}}}, {"b", "", {{"sub/2", 5}}}, {"c", "", {{"3", 0}}}, {"d", ""}};
  EXPECT_THAT(GatherOutput(spec(), parts), IsError(kDataLoss, "5 bytes, and now has 3"));
  EXPECT_THAT(UndoGather(spec(), parts).value(), ElementsAre(1, 2, 3));
}

TEST_F(OutputTest, ALossAfterTheMovesCostsAllThatWasMoved) {
  Work({{"a/1", "1"}, {"b/2", "2"}});
  const std::vector<Part> parts = {{"a", "", {{"1", 1}}}, {"b", "", {{"2", 1}}}};
  for (int i = 0; i < 2; ++i) ASSERT_OK(GatherOutput(spec(), parts));
  ASSERT_OK(RemoveTree(claim().gathered() / "2"));
  EXPECT_THAT(GatherOutput(spec(), parts), IsError(kDataLoss, "missing"));
  EXPECT_THAT(UndoGather(spec(), parts).value(), ElementsAre(0, 1));
  EXPECT_FALSE(exists(claim().gathered()));
}

TEST_F(OutputTest, ALossAfterTheGatherKeepsTheEarlierOutput) {
  for (const char* lost : {"gathered/part", "gathered"}) {
    GatherAReplacement();
    ASSERT_OK(RemoveTree(claim().folder() / lost));
    EXPECT_THAT(PublishOutput(spec(), {{"a", "", {{"part", 3}}}}, /*is_resumed=*/false),
                IsError(kDataLoss, "again"));
    ASSERT_OK(claim().Release());
    ExpectOnly(old_);
  }
}

TEST_F(OutputTest, AnOutputThatIsNotWholeAfterItsRenameIsWithdrawn) {
  GatherAReplacement();
  ASSERT_OK(Rename(out_, claim().set_aside()));
  ASSERT_OK(Rename(claim().gathered(), out_));
  ASSERT_OK(RemoveTree(out_ / "part"));
  EXPECT_THAT(Publish({{"a", "", {{"part", 3}}}}), IsError(kDataLoss, "missing"));
  ASSERT_OK(claim().Release());
  ExpectOnly(old_);
}

TEST_F(OutputTest, ARemovedClaimIsNotTakenForAPublishedOutput) {
  GatherAReplacement();
  ASSERT_OK(RemoveTree(claim().folder()));
  EXPECT_THAT(Publish(), IsError(kFailedPrecondition, "was removed"));
  ExpectOnly(old_);
}

TEST_F(OutputTest, AnOutputThatAppearsMeanwhileIsLeftAlone) {
  Work({{"a/part", "new"}});
  ASSERT_OK(GatherOutput(spec(), {{"a", ""}}));
  Write(out_ / "mine");
  EXPECT_THAT(Publish(), IsError(kAlreadyExists, "--overwrite"));
  ASSERT_OK(claim().Release());
  ExpectOnly({{"mine", "x"}});
}

TEST_F(OutputTest, TwoJobsCannotClaimOneOutputUnderAnyName) {
  Work({});
  std::filesystem::create_directory_symlink("data", root_ / "alias");
  submission_.mutable_settings()->set_output(root_ / "alias/out/");
  EXPECT_THAT(TryAdmit().status(), IsError(kFailedPrecondition, "claimed by job " + spec().id));
  ASSERT_OK(claim().CheckHeld());
  EXPECT_THAT(store_->Intents().value(), IsEmpty());
  ASSERT_OK(claim().Release());
  ASSERT_OK(TryAdmit().status());
}

// SMB forbids other descriptors to read what is locked, and flock locks the whole file there.
TEST_F(OutputTest, APrivateMastersLockCoversNoneOfItsNote) {
  Work({}, /*is_private=*/true);
  const UniqueFd note = OpenFile(claim().folder() / Claim::kNoteName, O_RDWR).value();
  EXPECT_EQ(flock(note.get(), LOCK_EX | LOCK_NB), 0);
  const auto is_locked = [&](off_t length) {
    struct flock range = {};
    range.l_type = F_WRLCK;
    range.l_len = length;
    return fcntl(note.get(), F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
  };
  EXPECT_FALSE(is_locked(16 * kMiB));  // A client reads ahead.
  EXPECT_TRUE(is_locked(0));           // That is to any length.
}

TEST_F(OutputTest, AnOutputInsideAClaimedOneIsRefusedWhileItsMasterLives) {
  Work({}, /*is_private=*/true);
  submission_.mutable_settings()->set_output(out_ / "deep/sub");
  EXPECT_THAT(TryAdmit().status(), IsError(kFailedPrecondition, "claimed by job " + spec().id));
  EXPECT_FALSE(exists(out_));
  job_.output.reset();
  ASSERT_OK(TryAdmit().status());
}

TEST_F(OutputTest, AnOutputThatHoldsAClaimedOneIsNotOverwritten) {
  Write(out_ / "_SUCCESS", "");
  submission_.mutable_settings()->set_output(out_ / "deep/sub");
  Work({});
  submission_.mutable_settings()->set_output(out_);
  submission_.set_overwrite(true);
  EXPECT_THAT(TryAdmit().status(), IsError(kFailedPrecondition, "claimed by job " + spec().id));
  ASSERT_OK(claim().Release());
  ASSERT_OK(TryAdmit().status());
}

TEST_F(OutputTest, AFailedJobRemovesTheParentsThatItMadeAndNoOthers) {
  ASSERT_OK(MakeFolders(out_));
  submission_.mutable_settings()->set_output(out_ / "p/q/r");
  Work({{"a/part", "1"}});
  ASSERT_OK(claim().Release());
  EXPECT_THAT(List(out_), IsEmpty());

  Work({});
  const Claim sibling(out_ / "p/sibling", "other");
  ASSERT_OK(sibling.Take({"this test"}).status());
  ASSERT_OK(claim().Release());
  EXPECT_THAT(List(out_ / "p"), ElementsAre(".sibling.millrace"));
  ASSERT_OK(sibling.CheckHeld());
}

TEST_F(OutputTest, AClaimWhoseJobWasNeverStoredIsReleasedAtTheNextStart) {
  ASSERT_TRUE(store_->AddIntent({"job", out_}).value());
  ASSERT_OK(Claim(out_, "job").Take({"a master that died"}).status());
  ASSERT_OK(ReleaseUnadmitted(*store_));
  EXPECT_THAT(List("data"), ElementsAre("in"));
}

TEST_F(OutputTest, OverwriteKeepsTheOldOutputUntilTheNewIsWhole) {
  GatherAReplacement();
  EXPECT_EQ(Read(out_), old_);
  ASSERT_OK(Publish());
  ASSERT_OK(claim().Release());
  ExpectOnly(new_);
}

TEST_F(OutputTest, OverwriteCarriesOnFromBetweenItsRenames) {
  GatherAReplacement();
  ASSERT_OK(Rename(out_, claim().set_aside()));
  ASSERT_OK(Publish());
  ASSERT_OK(claim().Release());
  ExpectOnly(new_);
}

TEST_F(OutputTest, AFailureBetweenTheRenamesPutsTheOldOutputBack) {
  GatherAReplacement();
  ASSERT_OK(Rename(out_, claim().set_aside()));
  ASSERT_OK(claim().Release());
  ExpectOnly(old_);
}

TEST_F(OutputTest, ADeadPrivateMastersClaimIsTakenOverAndWhatItSetAsideComesBack) {
  GatherAReplacement(/*is_private=*/true);
  ASSERT_OK(Rename(out_, claim().set_aside()));
  submission_.set_overwrite(false);
  EXPECT_THAT(TryAdmit().status(), IsError(kFailedPrecondition, "claimed"));
  job_.output.reset();
  EXPECT_THAT(TryAdmit().status(), IsError(kAlreadyExists, "already exists"));
  ExpectOnly(old_);
}

// A mount point stands in for a file that is open on NFS: neither can be removed, with EBUSY, and
// the folders above both can be renamed.
class BusyFileTest : public OutputTest {
 protected:
  void SetUp() override {
    if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0) {
      GTEST_SKIP() << "this user may not mount";
    }
  }

  static void Hold(const Path& file) {
    ASSERT_EQ(mount(file.c_str(), file.c_str(), "", MS_BIND, nullptr), 0);
  }

  void LetGo() const {
    const Files left = Read(claim().folder());
    const auto held = std::ranges::find_if(
        left, [](const auto& file) { return file.first.starts_with("trash"); });
    ASSERT_NE(held, left.end());
    ASSERT_EQ(umount((claim().folder() / held->first).c_str()), 0);
  }

  void ReplaceAnOutputThatIsBeingRead() {
    for (int i = 0; i < 20; ++i) Write(out_ / std::to_string(i));
    GatherAReplacement();
    Hold(out_ / "part");
    ASSERT_OK(Publish());
    EXPECT_THAT(Message(claim().Release()), testing::HasSubstr("blocks no job"));
    EXPECT_EQ(Read(claim().folder()).size(), 1);  // All else has gone.
  }
};

TEST_F(BusyFileTest, AnOldPartBlocksNoJobAndGoesWithTheFirstThatCanRemoveIt) {
  ReplaceAnOutputThatIsBeingRead();
  Work({{"a/other", "newer"}});
  ASSERT_OK(GatherOutput(spec(), {{"a", ""}}));
  ASSERT_OK(Publish());
  LetGo();
  ASSERT_OK(claim().Release());
  ExpectOnly({{"_SUCCESS", ""}, {"other", "newer"}});
}

TEST_F(BusyFileTest, AnOldPartGoesWithNoFurtherJob) {
  ReplaceAnOutputThatIsBeingRead();
  SweepLeftovers();
  LetGo();
  SweepLeftovers();
  ExpectOnly(new_);
}

TEST_F(BusyFileTest, AStoppedAttemptsFileBlocksNoJobAndItsSweepHarmsNone) {
  Work({{"a/part", "unfinished"}});
  Hold(claim().attempts() / "a/part");
  EXPECT_FALSE(claim().Release().ok());
  Work({{"b/other", "new"}});
  LetGo();
  SweepLeftovers();
  EXPECT_THAT(List(claim().folder()), ElementsAre("attempts-" + spec().id, "owner"));
  EXPECT_EQ(Read(claim().attempts()), (Files{{"b/other", "new"}}));
}

TEST_F(OutputTest, OverwriteGuards) {
  submission_.set_overwrite(true);
  Write(out_);
  EXPECT_THAT(TryAdmit().status(), IsError(kFailedPrecondition, "not a folder"));
  remove(out_);
  Write(out_ / "notes");
  EXPECT_THAT(TryAdmit().status(), IsError(kFailedPrecondition, "has no _SUCCESS"));
  Write(out_ / "_SUCCESS", "");
  std::filesystem::create_symlink(out_ / "notes", root_ / "link");
  for (const char* input : {"out", "out/notes", "../link"}) {
    submission_.set_inputs(0, input);
    EXPECT_THAT(TryAdmit().status(), IsError(kFailedPrecondition, "holds the input")) << input;
  }
  ExpectOnly({{"_SUCCESS", ""}, {"notes", "x"}});
}

TEST_F(OutputTest, MalformedAndOversizedSubmissionsLeaveNothing) {
  submission_.mutable_settings()->set_reducers(kMaxReducers + 1);
  EXPECT_THAT(TryAdmit().status(), IsError(kResourceExhausted, "at most 10000 reducers"));
  submission_.mutable_settings()->clear_reducers();
  submission_.add_files()->set_name("../up");
  EXPECT_THAT(TryAdmit().status(), IsError(kInvalidArgument, "side file's name"));
  submission_.mutable_files(0)->set_name("never-uploaded");
  EXPECT_THAT(TryAdmit().status(), IsError(kInvalidArgument, "lacks one of the job's files"));
  EXPECT_THAT(List("data"), ElementsAre("in"));
  EXPECT_THAT(store_->JobIds().value(), IsEmpty());
}

}  // namespace
}  // namespace millrace
