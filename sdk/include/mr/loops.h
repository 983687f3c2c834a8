// Rounds that are made over and over.
#pragma once

#include <concepts>
#include <type_traits>

#include "mr/internal/graph.h"

namespace mr {

namespace internal {

template <class K, class V, class Body>
Job<K, V>& DeclareTurn(Loop& loop, Job<K, V>& last, Body& body) {
  const auto call = [&]() -> decltype(auto) {
    if constexpr (std::invocable<Body&, Job<K, V>&, int>) {
      return body(last, loop.turn());
    } else if constexpr (std::invocable<Body&, Job<K, V>&>) {
      return body(last);
    }
  };
  constexpr bool kFits = std::same_as<std::remove_cvref_t<decltype(call())>, Job<K, V>>;
  static_assert(kFits,
                "A loop's body wants a function like [&](mr::Job<K, V>& last) { ... }, which "
                "returns a round with the key and value of the one that the loop starts from");
  if constexpr (kFits) {
    Round& next = JobAccess::RoundOf(call());
    loop.EndTurn();
    return HandleOf<K, V>(JobAccess::JobOf(last), next);
  }
  return last;
}

}  // namespace internal

// Calls `body` with `start`, then with the round that it returned, and so on `turns` times. Returns
// the last. `body` may take the turn's number, from 0, as a second argument. It is called before
// this returns, so it may capture by reference.
template <class K, class V, class Body>
Job<K, V>& Repeat(Job<K, V>& start, int turns, Body body) {
  internal::Loop loop(internal::JobAccess::JobOf(start), turns, /*has_test=*/false);
  Job<K, V>* last = &start;
  while (loop.BeginTurn()) last = &internal::DeclareTurn(loop, *last, body);
  return *last;
}

// The same, until `is_done()` holds after a turn. That runs once the turn's rounds have been made,
// and so can read totals. The job fails if it does not hold after `most_turns`.
template <class K, class V, class Body, class Test>
Job<K, V>& RepeatUntil(Job<K, V>& start, int most_turns, Body body, Test is_done) {
  static_assert(std::is_invocable_r_v<bool, Test&>,
                "RepeatUntil wants a test like [=] { return changed.last_turn() == 0; }");
  internal::Loop loop(internal::JobAccess::JobOf(start), most_turns, /*has_test=*/true);
  Job<K, V>* last = &start;
  while (loop.BeginTurn()) {
    last = &internal::DeclareTurn(loop, *last, body);
    if (loop.IsOver(is_done)) break;
  }
  return *last;
}

}  // namespace mr
