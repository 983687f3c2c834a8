// Stories of the plan of worker "me", with no I/O.
#include "worker/shuffle/fetch_plan.h"

#include <numeric>

#include "tests/worker/fixture.h"

namespace millrace {
namespace {

class FetchPlanTest : public WithWorkFolder {
 protected:
  // The attempt's id is the worker's and the map's number: "a0".
  void MapEnds(uint32_t map, const std::string& worker, uint64_t digest = 1) {
    proto::FinishedMaps page;
    proto::FinishedMaps::Entry& entry = *page.add_entries();
    entry.set_map(map);
    entry.set_attempt_id(worker + std::to_string(map));
    entry.set_worker_id(worker);
    entry.set_address(worker == "near" ? "127.0.0.1:1" : "far:1");
    entry.set_digest(digest);
    plan_.AddMaps(page);
  }

  void Answer(const FetchCall& call) {
    FetchOutcome outcome;
    outcome.runs.resize(call.files.size());
    for (auto& runs : outcome.runs) {
      for (const MapLog::Position entry : call.entries) runs.push_back({entry, 1, 0, 1});
    }
    plan_.Finish(call, outcome);
  }

  // Answers every call, and returns what each asked for: "a0 a1 : 0 1".
  std::vector<std::string> AnswerAll() {
    std::vector<std::string> asked;
    while (const std::optional<FetchCall> call = plan_.NextCall()) {
      std::string& text = asked.emplace_back();
      for (const std::string& attempt : call->request.map_attempts()) text += attempt + " ";
      text += ":";
      for (const uint32_t number : call->request.partitions()) text += fmt::format(" {}", number);
      Answer(*call);
    }
    return asked;
  }

  template <class Expected>
  Expected Gather(const FetchPlan::Ticket& ticket, uint32_t maps) {
    return std::get<Expected>(plan_.Gather(ticket, maps).value());
  }

  FetchPlan plan_{{"job"}, "me", [this] { return folder_->NewScratch("fetched"); }};
};

TEST_F(FetchPlanTest, PrefetchLeavesAReducerNothingToWaitFor) {
  plan_.Expect({0, 1});
  MapEnds(0, "a");
  MapEnds(1, "a");
  MapEnds(2, "me");
  EXPECT_THAT(AnswerAll(), ElementsAre("a0 a1 : 0 1"));
  const auto input = Gather<ReduceInput>(plan_.Demand(1), 3);
  EXPECT_EQ(input.fetched.size(), 2);
  ASSERT_EQ(input.own.size(), 1);
  EXPECT_EQ(input.own[0].attempt_id, "me2");
}

TEST_F(FetchPlanTest, AMapThatRunsAgainIsFetchedAgainOnlyIfItDiffers) {
  plan_.Expect({0});
  MapEnds(0, "a");
  AnswerAll();
  MapEnds(0, "b");
  EXPECT_THAT(AnswerAll(), IsEmpty());
  MapEnds(0, "c", /*digest=*/2);
  EXPECT_THAT(AnswerAll(), ElementsAre("c0 : 0"));
  EXPECT_EQ(Gather<ReduceInput>(plan_.Demand(0), 1).fetched.size(), 1);
}

TEST_F(FetchPlanTest, ALateAnswerWithOldOutputIsDropped) {
  MapEnds(0, "a");
  const FetchPlan::Ticket ticket = plan_.Demand(0);
  const FetchCall late = plan_.NextCall().value();
  MapEnds(0, "b", /*digest=*/2);
  Answer(late);
  EXPECT_TRUE(absl::IsAborted(Gather<absl::Status>(ticket, 1)));
  EXPECT_THAT(AnswerAll(), ElementsAre("b0 : 0"));
}

TEST_F(FetchPlanTest, AMapThatMovesHereIsNotReadTwice) {
  plan_.Expect({0});
  MapEnds(0, "a");
  AnswerAll();
  MapEnds(0, "me");
  const auto input = Gather<ReduceInput>(plan_.Demand(0), 1);
  EXPECT_THAT(input.fetched, IsEmpty());
  EXPECT_EQ(input.own.size(), 1);
}

TEST_F(FetchPlanTest, ASilentSourceIsBlamedOnlyForWhatIsLacking) {
  MapEnds(0, "a");
  const FetchPlan::Ticket ticket = plan_.Demand(0);
  AnswerAll();
  MapEnds(1, "a");
  EXPECT_FALSE(plan_.Gather(ticket, 2));
  plan_.Finish(plan_.NextCall().value(), {absl::UnavailableError("no answer"), {}, {}, {}});
  const auto lost = Gather<proto::RunsLost>(ticket, 2);
  EXPECT_THAT(lost.map_attempts(), ElementsAre("a1"));
  EXPECT_TRUE(lost.unreachable());
}

TEST_F(FetchPlanTest, OurOwnFullDiskBlamesNoSource) {
  MapEnds(0, "a");
  const FetchPlan::Ticket ticket = plan_.Demand(0);
  const absl::Status full = absl::ResourceExhaustedError("full");
  plan_.Finish(plan_.NextCall().value(), {{}, full, {}, {}});
  EXPECT_EQ(Gather<absl::Status>(ticket, 1), full);
}

TEST_F(FetchPlanTest, DamageDropsEveryCopyFromThatAttempt) {
  plan_.Expect({0, 1});
  MapEnds(0, "a");
  AnswerAll();
  const auto input = Gather<ReduceInput>(plan_.Demand(0), 1);
  EXPECT_THAT(plan_.MarkLost(input.origins[0], "damaged").map_attempts(), ElementsAre("a0"));
  MapEnds(0, "b");
  EXPECT_THAT(AnswerAll(), ElementsAre("b0 : 0 1"));
}

TEST_F(FetchPlanTest, LittleIsFetchedAheadFromThisMachine) {
  plan_.Expect({0, 1});
  MapEnds(0, "near");
  const FetchCall large = plan_.NextCall().value();
  large.files[1]->Extend(32 << 20);
  Answer(large);
  MapEnds(1, "near");
  MapEnds(2, "far");
  EXPECT_THAT(AnswerAll(), ElementsAre("far2 : 0 1"));
  const FetchPlan::Ticket ticket = plan_.Demand(0);
  EXPECT_THAT(AnswerAll(), ElementsAre("near1 : 0"));
  EXPECT_EQ(Gather<ReduceInput>(ticket, 3).fetched.size(), 3);
}

TEST_F(FetchPlanTest, OnlyAWindowOfManyPartitionsIsPrefetched) {
  std::vector<uint32_t> partitions(10'000);
  std::iota(partitions.begin(), partitions.end(), 0);
  plan_.Expect(partitions);
  MapEnds(0, "a");
  EXPECT_LE(AnswerAll().size(), 2);
  const FetchPlan::Ticket far = plan_.Demand(9'999);
  EXPECT_THAT(AnswerAll(), ElementsAre("a0 : 9999"));
  EXPECT_EQ(Gather<ReduceInput>(far, 1).fetched.size(), 1);
}

}  // namespace
}  // namespace millrace
