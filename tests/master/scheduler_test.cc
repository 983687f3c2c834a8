#include "tests/master/story.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using enum CommitStep::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

proto::Holdings Holding(const std::vector<std::string>& running,
                        const std::vector<std::string>& finished) {
  proto::Holdings holdings;
  holdings.set_job_id("job");
  holdings.mutable_running_attempts()->Add(running.begin(), running.end());
  holdings.mutable_finished_map_attempts()->Add(finished.begin(), finished.end());
  return holdings;
}

TEST_F(Story, AJobGoesThroughEveryStageWithNoTick) {
  Attach(1);
  EXPECT_THAT(Submit({.sample_tasks = 1}), ElementsAre("w1 start job/plan-0-1-0"));
  EXPECT_THAT(Finish("job/plan-0-1-0"), ElementsAre("w1 start job/sample-0-1-0"));
  EXPECT_THAT(Finish("job/sample-0-1-0"), ElementsAre("w1 start job/cut-0-1-0"));
  EXPECT_THAT(Finish("job/cut-0-1-0"), ElementsAre("w1 start job/map-0-1-0"));
  EXPECT_THAT(Finish("job/map-0-1-0"), ElementsAre("w1 start job/reduce-0-1-0"));
  EXPECT_THAT(Finish("job/reduce-0-1-0"), ElementsAre("w1 close job", "gather reduce-0-1-0"));
  EXPECT_THAT(Done(kGather), ElementsAre("publish"));
  EXPECT_THAT(Done(kPublish), ElementsAre("release"));
  EXPECT_EQ(Status().state(), proto::JOB_STATE_RUNNING);
  EXPECT_THAT(Done(kRelease), IsEmpty());
  EXPECT_EQ(Verdict().state(), proto::JOB_STATE_SUCCEEDED);
}

TEST_F(Story, AJobWithNoWorkerSaysSo) {
  EXPECT_THAT(Submit({}), IsEmpty());
  EXPECT_EQ(Status().state(), proto::JOB_STATE_QUEUED);
  EXPECT_THAT(Status().waiting_for(), HasSubstr("start mr-worker"));
  EXPECT_THAT(Attach(1), ElementsAre("w1 start job/plan-0-1-0"));
  EXPECT_EQ(Status().waiting_for(), "");
}

TEST_F(Story, ASmallJobGetsTheNextFreeSlot) {
  Attach(1, 2);
  Begin({.id = "large", .maps = 100});
  EXPECT_THAT(Submit({.id = "small"}), IsEmpty());
  EXPECT_THAT(Finish("large/map-0-1-0"), ElementsAre("w1 start small/plan-0-1-0"));
  EXPECT_THAT(Finish("small/plan-0-1-0"), ElementsAre("w1 start small/map-0-1-0"));
  EXPECT_THAT(Finish("large/map-1-1-0"), ElementsAre("w1 start large/map-2-1-0"));
}

TEST_F(Story, ACrashIsTriedElsewhereUntilTheAttemptsRunOut) {
  Attach(1);
  Attach(2);
  Begin({.max_attempts = 2});
  EXPECT_THAT(Crash("job/map-0-1-0"), ElementsAre("w2 start job/map-0-1-1"));
  EXPECT_THAT(Crash("job/map-0-1-1"), ElementsAre("w1 close job", "w2 close job", "release"));
  EXPECT_EQ(Verdict().error(), "map-0 (/in, bytes 0-100) failed 2 times: boom");
  EXPECT_EQ(Verdict().crashed_task(), "map-0");
}

TEST_F(Story, ACrashIsTriedOnAnotherMachineFirst) {
  hosts_[3] = "other";
  for (const LinkId worker : {1, 2, 3}) Attach(worker);
  Begin({});
  EXPECT_THAT(Crash("job/map-0-1-0"), ElementsAre("w3 start job/map-0-1-1"));
  EXPECT_THAT(Crash("job/map-0-1-1"), ElementsAre("w2 start job/map-0-1-2"));
}

TEST_F(Story, WhatNoRetryCanMendFailsTheJobAtOnce) {
  Attach(1);
  Begin({});
  EXPECT_THAT(Crash("job/map-0-1-0", proto::Failure::KIND_JOB),
              ElementsAre("w1 close job", "release"));
  EXPECT_EQ(Verdict().error(), "boom");
}

TEST_F(Story, TheFirstFaultInTheInputIsTheOneThatIsTold) {
  for (const LinkId worker : {1, 2, 3}) Attach(worker);
  Begin({.maps = 4});
  EXPECT_THAT(Crash("job/map-2-1-0", proto::Failure::KIND_JOB, "later"), IsEmpty());
  EXPECT_THAT(Crash("job/map-1-1-0", proto::Failure::KIND_JOB, "earlier"), IsEmpty());
  Finish("job/map-0-1-0");
  EXPECT_EQ(Verdict().error(), "earlier");
}

TEST_F(Story, ABadRecordTooManyFailsTheJob) {
  Attach(1);
  Begin({.maps = 2});
  EXPECT_THAT(Finish("job/map-0-1-0", 1, /*bad_records=*/3),
              ElementsAre("w1 close job", "release"));
  EXPECT_THAT(Verdict().error(), HasSubstr("found 3 bad records"));
}

TEST_F(Story, ALostWorkersMapsRunAgainAndAreNotBlamed) {
  Attach(1);
  Begin({.maps = 2, .max_attempts = 1});
  Finish("job/map-0-1-0");
  EXPECT_THAT(Detach(1), IsEmpty());
  EXPECT_THAT(Attach(2, 2), ElementsAre("w2 start job/map-1-1-1", "w2 start job/map-0-1-1"));
}

TEST_F(Story, ASilentWorkerIsGivenUpForGood) {
  Attach(1);
  Attach(2);
  Begin({});
  EXPECT_THAT(Wait(10s, {2}), IsEmpty());
  EXPECT_THAT(Wait(1s, {2}), ElementsAre("w2 start job/map-0-1-1"));
  EXPECT_THAT(Finish("job/map-0-1-0"), IsEmpty());
  EXPECT_THAT(Attach(1, 1, {Holding({}, {"map-0-1-0"})}), ElementsAre("refused"));
}

TEST_F(Story, AReducerThatCannotFetchBlamesTheSource) {
  Attach(1);
  Begin({.max_attempts = 1});
  Finish("job/map-0-1-0");
  Attach(2);
  proto::WorkerMessage lost;
  lost.mutable_runs_lost()->set_job_id("job");
  lost.mutable_runs_lost()->add_map_attempts("map-0-1-0");
  EXPECT_THAT(Hear(1, lost), IsEmpty());
  EXPECT_THAT(Abandon("job/reduce-0-1-0"), ElementsAre("w2 start job/map-0-1-1"));
  EXPECT_THAT(Finish("job/map-0-1-1"), ElementsAre(HasSubstr("start job/reduce-0-1-1")));
}

class RepeatedMap : public Story {
 protected:
  // One partition is reduced, one is being reduced and one waits, when the map's worker dies.
  RepeatedMap() {
    Attach(1);
    Begin({.reducers = 3});
    Finish("job/map-0-1-0");
    Finish("job/reduce-0-1-0");
    EXPECT_THAT(Attach(2), ElementsAre("w2 start job/reduce-2-1-0"));
    Detach(1);
    EXPECT_THAT(Attach(3), ElementsAre("w3 start job/map-0-1-1"));
  }
};

TEST_F(RepeatedMap, WithTheSameOutputKeepsWhatWasReduced) {
  EXPECT_THAT(Finish("job/map-0-1-1"), ElementsAre("w3 start job/reduce-1-1-1"));
  EXPECT_EQ(Status().reduces().done(), 1);
}

TEST_F(RepeatedMap, WithOtherOutputHasEverythingReducedAgain) {
  EXPECT_THAT(Finish("job/map-0-1-1", /*digest=*/2),
              ElementsAre("w2 stop job/reduce-2-1-0", HasSubstr("w3 start job/reduce-")));
  EXPECT_EQ(Status().reduces().done(), 0);
  Restart();
  EXPECT_EQ(Status().reduces().done(), 0);
}

class LargeShuffle : public Story {
 protected:
  // Each worker holds one map's runs. w1 then reduces partition 0, and w2 partition 1.
  LargeShuffle() {
    Attach(1);
    Attach(2);
    Begin({.maps = 2, .reducers = 4, .run_bytes = 8 << 20});
    Finish("job/map-0-1-0");
    EXPECT_THAT(Finish("job/map-1-1-0"),
                ElementsAre("w1 start job/reduce-0-1-0", "w2 start job/reduce-1-1-0"));
  }
};

TEST_F(LargeShuffle, IsDiscardedUpToTheFirstPartitionThatIsNotReduced) {
  EXPECT_THAT(Finish("job/reduce-1-1-0"), ElementsAre("w2 start job/reduce-3-1-0"));
  EXPECT_THAT(Finish("job/reduce-0-1-0"),
              ElementsAre("w1 discard below 2", "w2 discard below 2", "w1 start job/reduce-2-1-0"));
}

TEST_F(LargeShuffle, IsKeptForALoserThatStillRuns) {
  Finish("job/reduce-1-1-0");
  EXPECT_THAT(Attach(3), ElementsAre("w3 start job/reduce-2-1-0"));
  Finish("job/reduce-2-1-0");
  EXPECT_THAT(Wait(2s), ElementsAre("w3 start job/reduce-0-1-1"));
  EXPECT_THAT(Finish("job/reduce-0-1-1"), ElementsAre("w1 stop job/reduce-0-1-0"));
}

TEST_F(LargeShuffle, IsMadeAgainIfAMapDiffersAfterADiscard) {
  Finish("job/reduce-0-1-0");
  Detach(2);
  EXPECT_THAT(Abandon("job/reduce-2-1-0"), ElementsAre("w1 start job/map-1-1-1"));
  EXPECT_THAT(Finish("job/map-1-1-1", /*digest=*/2), ElementsAre("w1 start job/map-0-1-1"));
  EXPECT_EQ(Status().maps().done(), 1);
}

TEST_F(LargeShuffle, IsKnownToBeDiscardedAfterARestart) {
  Finish("job/reduce-0-1-0");
  Detach(2);
  Abandon("job/reduce-2-1-0");
  Restart();
  Attach(1, 1, {Holding({"map-1-1-1"}, {"map-0-1-0"})});
  EXPECT_THAT(Finish("job/map-1-1-1", /*digest=*/2), ElementsAre("w1 start job/map-0-2-1"));
}

class SlowMap : public Story {
 protected:
  void FinishOneOfTwo(bool no_backups = false) {
    Attach(1);
    Attach(2);
    Begin({.maps = 2, .reducers = 0, .no_backups = no_backups});
    Wait(1s);
    Finish("job/map-0-1-0");
  }
};

TEST_F(SlowMap, GetsOneBackupAndTheFirstToFinishWins) {
  FinishOneOfTwo();
  EXPECT_THAT(Wait(500ms), IsEmpty());
  EXPECT_THAT(Wait(1s), ElementsAre("w1 start job/map-1-1-1"));
  Attach(3);
  EXPECT_THAT(Wait(5s), IsEmpty());
  EXPECT_THAT(Finish("job/map-1-1-1"), ElementsAre("w2 stop job/map-1-1-0", "w1 close job",
                                                   "w2 close job", "gather map-0-1-0 map-1-1-1"));
  EXPECT_THAT(Finish("job/map-1-1-0"), IsEmpty());
}

TEST_F(SlowMap, GetsNoBackupIfTheJobForbidsThem) {
  FinishOneOfTwo(/*no_backups=*/true);
  EXPECT_THAT(Wait(9s), IsEmpty());
}

TEST_F(Story, AWorkerThatFailsWhatOthersFinishRests) {
  Attach(1);
  Attach(2);
  for (const std::string id : {"a", "b", "c"}) {
    EXPECT_THAT(Submit({.id = id, .maps = 0, .reducers = 0}),
                ElementsAre("w1 start " + id + "/plan-0-1-0"));
    Crash(id + "/plan-0-1-0");
    Finish(id + "/plan-0-1-1");
  }
  EXPECT_THAT(Begin({.maps = 2}), ElementsAre("w2 start job/map-0-1-0"));
  EXPECT_THAT(Wait(60s), ElementsAre("w1 start job/map-1-1-0"));
}

class FullCluster : public Story {
 protected:
  // Of its two maps, map-1 has run for longer.
  FullCluster() {
    Attach(1, 2);
    Begin({.maps = 4});
    Wait(5s);
    Finish("job/map-0-1-0");
  }

  // What follows once a new job has had no slot for long enough.
  Lines Starve(const JobShape& shape) {
    Submit(shape);
    EXPECT_THAT(Wait(1s), IsEmpty());
    return Wait(2s);
  }
};

TEST_F(FullCluster, GivesASmallJobTheYoungestAttemptsSlotUntilItEnds) {
  EXPECT_THAT(Starve({.id = "small"}), ElementsAre("w1 stop job/map-2-1-0"));
  EXPECT_THAT(Abandon("job/map-2-1-0"), ElementsAre("w1 start small/plan-0-1-0"));
  EXPECT_THAT(Finish("small/plan-0-1-0"), ElementsAre("w1 start small/map-0-1-0"));
  EXPECT_THAT(Wait(9s), IsEmpty());
}

TEST_F(FullCluster, StopsNothingForALargeJobOrALowPriority) {
  EXPECT_THAT(Starve({.id = "low", .priority = -1}), IsEmpty());
  EXPECT_THAT(Starve({.id = "large", .maps = 1'000'000}), IsEmpty());
}

TEST_F(FullCluster, GivesAnUrgentJobOneSlotAtOnceAndThenEachThatComesFree) {
  EXPECT_THAT(Starve({.id = "urgent", .maps = 400'000, .priority = 1}),
              ElementsAre("w1 stop job/map-2-1-0"));
  Abandon("job/map-2-1-0");
  Finish("urgent/plan-0-1-0");
  EXPECT_THAT(Finish("job/map-1-1-0"), ElementsAre("w1 start urgent/map-1-1-0"));
}

TEST_F(FullCluster, StopsOneTaskOnlyAFewTimesForSmallJobs) {
  for (const int number : {0, 1, 2}) {
    const std::string id = fmt::format("small{}", number);
    const std::string attempt = fmt::format("job/map-2-1-{}", number);
    EXPECT_THAT(Starve({.id = id, .maps = 0, .reducers = 0}), ElementsAre("w1 stop " + attempt));
    Abandon(attempt);
    Finish(id + "/plan-0-1-0");
  }
  EXPECT_THAT(Starve({.id = "last"}), ElementsAre("w1 stop job/map-1-1-0"));
}

class ThreeWorkers : public Story {
 protected:
  ThreeWorkers() {
    for (const LinkId worker : {1, 2, 3}) Attach(worker);
  }

  void Complain(LinkId reader, const std::string& source, bool is_slow = false) {
    proto::WorkerHeartbeat::LinkTrouble& trouble = *heartbeats_[reader].add_link_troubles();
    trouble.set_worker_id(source);
    trouble.set_is_slow(is_slow);
  }

  void ComplainAll(bool is_slow) {
    Complain(1, "w2", is_slow);
    Complain(2, "w3", is_slow);
    Complain(3, "w1", is_slow);
  }

  Lines StatesAfter(int seconds) {
    for (int second = 0; second < seconds; ++second) Wait(1s);
    return WorkerStates();
  }
};

TEST_F(ThreeWorkers, TheOneThatReachesNobodyIsCutOffUntilThatIsMended) {
  Complain(1, "w2");
  Complain(1, "w3");
  EXPECT_THAT(StatesAfter(2), testing::Each("ready"));
  EXPECT_THAT(StatesAfter(1), ElementsAre("resting", "ready", "ready"));
  heartbeats_.clear();
  EXPECT_THAT(StatesAfter(3), testing::Each("ready"));
}

TEST_F(ThreeWorkers, AnOutageIsWaitedOutAndThenOneWorkerDoesAll) {
  ComplainAll(/*is_slow=*/false);
  EXPECT_THAT(StatesAfter(10), testing::Each("ready"));
  EXPECT_THAT(StatesAfter(1), testing::UnorderedElementsAre("resting", "resting", "ready"));
}

TEST_F(ThreeWorkers, ANetworkThatIsSlowForAllRestsNobody) {
  ComplainAll(/*is_slow=*/true);
  EXPECT_THAT(StatesAfter(30), testing::Each("ready"));
}

TEST_F(ThreeWorkers, MuchWorkIsNotGivenUpForBriefTrouble) {
  Begin({.maps = 2});
  StatesAfter(200);
  Complain(2, "w1");
  EXPECT_THAT(StatesAfter(9), ElementsAre("resting", "ready", "ready"));
  EXPECT_THAT(Wait(1s), IsEmpty());
  Wait(1s);
  EXPECT_THAT(Wait(1s), ElementsAre("w1 stop job/map-0-1-0", "w3 start job/map-0-1-1"));
}

TEST_F(Story, AMachinesFailureIsNotHeldAgainstTheTaskAfterARestart) {
  Attach(1);
  Attach(2);
  Begin({.max_attempts = 2});
  Crash("job/map-0-1-0", proto::Failure::KIND_MACHINE);
  Restart();
  Attach(2, 1, {Holding({"map-0-1-1"}, {})});
  EXPECT_THAT(Crash("job/map-0-1-1"), ElementsAre("w2 start job/map-0-2-2"));
}

TEST_F(Story, ADrainingWorkerIsDismissedOnceItsRunsAreNotNeeded) {
  Attach(1);
  Attach(2);
  Begin({});
  proto::WorkerMessage draining;
  draining.mutable_draining();
  EXPECT_THAT(Hear(1, draining), IsEmpty());
  EXPECT_THAT(Finish("job/map-0-1-0"), ElementsAre("w2 start job/reduce-0-1-0"));
  EXPECT_THAT(Finish("job/reduce-0-1-0"),
              ElementsAre("w1 close job", "w2 close job", "w1 dismiss", "gather reduce-0-1-0"));
}

TEST_F(Story, ARestartedMasterRedoesOnlyWhatNeverReachedItsWorker) {
  Attach(1, 2);
  Begin({.maps = 3});
  Finish("job/map-0-1-0");
  EXPECT_THAT(Restart(), IsEmpty());
  EXPECT_THAT(Attach(1, 2, {Holding({"map-1-1-0"}, {"map-0-1-0"})}),
              ElementsAre("w1 start job/map-2-2-1"));
  EXPECT_THAT(Finish("job/map-1-1-0"), IsEmpty());
  EXPECT_THAT(Finish("job/map-2-2-1"), ElementsAre("w1 start job/reduce-0-2-0"));
}

TEST_F(Story, AJobPastItsTimeoutIsCancelled) {
  Submit({.timeout_ms = 5000});
  EXPECT_THAT(Wait(4999ms), IsEmpty());
  EXPECT_THAT(Wait(1ms), ElementsAre("release"));
  EXPECT_EQ(Verdict().state(), proto::JOB_STATE_CANCELLED);
  EXPECT_THAT(Verdict().error(), HasSubstr("--timeout of 5s"));
}

class Gathering : public Story {
 protected:
  Gathering() {
    Attach(1);
    Begin({.reducers = 0});
    Finish("job/map-0-1-0");
  }
};

TEST_F(Gathering, EachStepIsTakenUpAgainAfterARestart) {
  EXPECT_THAT(Restart(), ElementsAre("gather map-0-1-0"));
  Done(kGather);
  EXPECT_THAT(Restart(), ElementsAre("publish"));
  Done(kPublish);
  EXPECT_THAT(Restart(), ElementsAre("release"));
  Done(kRelease);
  EXPECT_THAT(Restart(), IsEmpty());
  EXPECT_EQ(Verdict().state(), proto::JOB_STATE_SUCCEEDED);
}

TEST_F(Gathering, ACancelWaitsForTheStepAndPublishesNothing) {
  EXPECT_THAT(Cancel(), IsEmpty());
  EXPECT_THAT(Done(kGather), ElementsAre("release"));
  EXPECT_EQ(Verdict().state(), proto::JOB_STATE_CANCELLED);
}

TEST_F(Gathering, ACancelAfterTheIntentIsTooLate) {
  Done(kGather);
  EXPECT_THAT(Cancel(), IsEmpty());
  Done(kPublish);
  EXPECT_EQ(Verdict().state(), proto::JOB_STATE_SUCCEEDED);
}

TEST_F(Gathering, AFailedRenameFailsTheJob) {
  Done(kGather);
  EXPECT_THAT(Done(kPublish, absl::InternalError("read-only")), ElementsAre("release"));
  EXPECT_EQ(Verdict().state(), proto::JOB_STATE_FAILED);
  EXPECT_EQ(Verdict().error(), "read-only");
}

}  // namespace
}  // namespace millrace
