// What Job::With gives: several rounds, to be read together.
#pragma once

#include <algorithm>
#include <concepts>
#include <string_view>
#include <utility>

#include "mr/internal/graph.h"
#include "mr/internal/join_walk.h"
#include "mr/output.h"
#include "mr/task.h"

namespace mr {

// Its functions are called once for each key that any of the rounds has, in order. They get the
// key, and then each round's group, which may be empty. The key has the type of the round's whose
// key has the fewest fields; any that are not the group's are left at their defaults.
//
// The rounds must be grouped by fields of the same types, and keep the default order and
// partitioner.
template <class... Rounds>
class Join;

template <class... Ks, class... Vs>
class Join<Job<Ks, Vs>...> {
 public:
  using Key = typename decltype(internal::ShortestKey<Ks...>())::type;

  explicit Join(Job<Ks, Vs>&... rounds)
      : definition_((internal::JobAccess::JobOf(rounds), ...)),
        sources_{{&internal::JobAccess::RoundOf(rounds)...}, kSharedLeaves} {}

  // As Job::Then.
  template <class K, class V = None, class F>
  Job<K, V>& Then(std::string_view name, F reduce) {
    constexpr bool kFits = std::invocable<F&, const Key&, Group<Ks, Vs>&..., Emitter<K, V>&>;
    static_assert(kFits,
                  "A join's Then wants a function like "
                  "[](const auto& key, auto& one, auto& other, auto& out) { ... }");
    internal::Round& round = internal::AddRound(definition_, name, sources_);
    if constexpr (kFits) {
      round.then = [reduce = std::move(reduce), &round](auto& task, auto inputs,
                                                        auto& output) mutable {
        Emitter<K, V> out(task, nullptr, output);
        Walk(round.sources, inputs, reduce, out);
      };
    }
    return internal::HandleOf<K, V>(definition_, round);
  }

  // As Job::Reduce: writes the job's output.
  template <class F>
  void Reduce(F reduce) {
    constexpr bool kFits = std::invocable<F&, const Key&, Group<Ks, Vs>&..., Output&>;
    static_assert(kFits,
                  "A join's Reduce wants a function like "
                  "[](const auto& key, auto& one, auto& other, mr::Output& out) { ... }");
    internal::SetOutput(definition_, sources_);
    if constexpr (kFits) {
      definition_.reduce = [reduce = std::move(reduce), &job = definition_](auto& task, auto inputs,
                                                                            auto& files) mutable {
        Output out(task, files, job.row_format.get());
        Walk(job.output, inputs, reduce, out);
      };
    }
  }

 private:
  static constexpr size_t kSharedLeaves = std::min({internal::CountSharedLeaves<Key, Ks>()...});
  static_assert(kSharedLeaves > 0,
                "The keys of joined rounds must start with fields of the same types");

  template <class F, class Out>
  static void Walk(const internal::Sources& sources, internal::RecordPorts inputs, F& reduce,
                   Out& out) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      internal::WalkJoin<Key>(
          sources.rounds[0]->group_leaves(),
          [&](const Key& key, auto&... groups) MR_INLINE { reduce(key, groups..., out); },
          internal::JoinSide<Ks, Vs>(*sources.rounds[I], *inputs[I])...);
    }(std::index_sequence_for<Ks...>());
  }

  internal::Definition& definition_;
  internal::Sources sources_;
};

}  // namespace mr
