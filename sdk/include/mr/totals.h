// Numbers that the tasks of one round add up, and that later rounds and loops read.
#pragma once

#include <concepts>
#include <cstdint>

#include "mr/internal/definition.h"

namespace mr {

namespace internal {
void AddToTotal(TotalState& total, double number);
void AddToTotal(TotalState& total, int64_t number);
[[noreturn]] void FailUnreadableTotal();
}  // namespace internal

// Only attempts whose work is used count. The sum is exact, and is rounded once, as it is read; so
// it depends neither on the order of the numbers nor on how they fall among tasks. A handle: copy
// it into a lambda.
template <class T>
class Total {
  static_assert(std::same_as<T, int64_t> || std::same_as<T, double>,
                "A total is an int64_t or a double");

 public:
  explicit Total(internal::TotalState& state) : state_(&state) {}

  // Not from a combiner, which may run any number of times.
  void Add(T number) const { internal::AddToTotal(*state_, number); }

  // These are for a task, or a loop's test. The first gives what all earlier rounds have added.
  T value() const { return Read(state_->value); }
  // What the last turn of a loop added. Until one has ended, what came before the loop.
  T last_turn() const { return Read(state_->last_turn); }

 private:
  T Read(const internal::TotalState::Reading& reading) const {
    if (!state_->is_readable) internal::FailUnreadableTotal();
    if constexpr (std::same_as<T, double>) {
      return reading.real;
    } else {
      return reading.whole;
    }
  }

  internal::TotalState* state_;
};

}  // namespace mr
