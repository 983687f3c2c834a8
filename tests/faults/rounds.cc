// A job with a join and a loop, whose input is the numbers from 0 up to `nodes`. Each number gets a
// weight, and each turn moves it on to the next number.
#include <mr/job.h>
#include <unistd.h>

#include <fstream>
#include <random>

using Weights = mr::Job<int64_t, int64_t>;

void Rounds(mr::Job<int64_t, std::string_view>& numbers) {
  const int64_t nodes = numbers.Param<int64_t>("nodes", 100, "How many numbers there are");
  const int turns = numbers.Param("turns", 10, "Of the loop");
  const bool is_fickle = numbers.Param("fickle", false, "Weights are random, and else 1");
  const std::string hold = numbers.Param("hold", "", "Turn N waits while HOLD-N exists");
  const int crash = numbers.Param("crash", -1, "The turn that crashes");
  const auto weighed = numbers.Total<int64_t>("weighed"), moved = numbers.Total<int64_t>("moved");

  // What follows a number in its line is carried along.
  numbers.MapKeyValue([](std::string_view number, std::string_view load, auto& out) {
    out.Emit(std::stoll(std::string(number)), load);
  });
  auto& loads = numbers.Then<int64_t, std::string_view>("loads", [](auto& group, auto& out) {
    for (const auto& [number, load] : group) out.Emit(number, load);
  });
  Weights& start = loads.Then<int64_t, int64_t>("weights", [=](auto& group, auto& out) {
    const int64_t weight = is_fickle ? std::random_device()() % 1000 : 1;
    weighed.Add(weight);
    out.Emit(group.key(), weight);
  });
  const auto turn = [&](Weights& last, int number) {
    const std::string file = hold + "-" + std::to_string(number);
    return last.With(loads).Then<int64_t, int64_t>(
        "turns", [=, has_waited = false](int64_t node, auto& weight, auto&, auto& out) mutable {
          if (number == crash) std::abort();
          while (!has_waited && access(file.c_str(), F_OK) == 0) {
            std::ofstream(file + "-reached").flush();
            out.task().Progress();
            usleep(5000);
          }
          has_waited = true;
          moved.Add(1);
          out.Emit((node + 1) % nodes, *weight.first());
        });
  };
  Weights& end =
      mr::RepeatUntil(start, turns, turn, [&] { return moved.value() == turns * nodes; });
  end.With(loads).Reduce([=](int64_t node, auto& weight, auto& load, mr::Output& out) {
    out.Line(node, *weight.first(), weighed.value(), load.first()->size());
  });
}

int main(int argc, char** argv) { return mr::Main(argc, argv, Rounds); }
