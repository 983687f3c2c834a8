// Where and when a job of many rounds does things. The simulator checks that its answer is right.
#include "tests/master/story.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

using Rounds = Story;

TEST_F(Rounds, AKeptPartitionIsReadWhereItWasReadLast) {
  Attach(1);
  Attach(2);
  const RoundShape join = {.sources = {-1, 0}, .reducers = 2};
  Begin({.reducers = 2,
         .before_loop = {{.reducers = 2, .is_kept = true}, {.sources = {0}, .reducers = 2}},
         .after_loop = {join, join}});
  EXPECT_THAT(Finish("job/map-0-1-0"),
              ElementsAre("w1 start job/map2-0-1-0", "w2 start job/map2-1-1-0"));
  // The second partition moves to the first worker, and then the first partition to the second.
  Crash("job/map2-1-1-0");
  Crash("job/map2-0-1-0");
  Finish("job/map2-0-1-1");
  EXPECT_THAT(Finish("job/map2-1-1-1"),
              ElementsAre("w1 start job/map3-1-1-0", "w2 start job/map3-0-1-0"));
}

TEST_F(Rounds, OneIsSavedOnceItWouldTakeLongToMakeAgain) {
  Attach(1);
  Begin({.before_loop = {{}}, .after_loop = std::vector<RoundShape>(9, {.sources = {-1}})});
  EXPECT_EQ(tasks_["job/map-0-1-0"].map().save_path(), "");
  Lines last;
  std::vector<uint64_t> waits;
  for (const std::string stage : {"map", "map2", "map3", "map4", "map5", "map6", "map7", "map8"}) {
    waits.push_back(tasks_["job/" + stage + "-0-1-0"].map().save_after_ms());
    Wait(1s), Wait(1s);
    last = Finish("job/" + stage + "-0-1-0");
  }
  EXPECT_THAT(waits, ElementsAre(0, 3000, 1000, 0, 5000, 3000, 1000, 0));
  EXPECT_THAT(last, ElementsAre("w1 start job/map9-0-1-0", "remove /saved-3"));

  Detach(1);
  EXPECT_THAT(Attach(2), ElementsAre("w2 start job/map8-0-1-1"));
  EXPECT_EQ(Status().rounds(7).state(), "redoing");
  EXPECT_EQ(tasks_["job/map8-0-1-1"].map().restore_path(), "/saved-7/map8-0-1-0");
  EXPECT_THAT(Finish("job/map8-0-1-1"), ElementsAre("w2 start job/map9-0-1-1"));
}

TEST_F(Rounds, ATasksFailuresOutlastAnEarlierRoundThatDiffers) {
  Attach(1);
  Begin({.max_attempts = 2,
         .before_loop = {{}},
         .after_loop = {{.sources = {0}}, {.sources = {-1}}}});
  Finish("job/map-0-1-0");
  Finish("job/map2-0-1-0");
  Crash("job/reduce-0-1-0");
  Detach(1);
  Attach(2);
  Finish("job/map-0-1-1", /*digest=*/2);
  EXPECT_THAT(Finish("job/map2-0-1-1"), ElementsAre("w2 start job/reduce-0-1-2"));
  EXPECT_THAT(Crash("job/reduce-0-1-2"), ElementsAre("w2 close job", "release"));
}

}  // namespace
}  // namespace millrace
