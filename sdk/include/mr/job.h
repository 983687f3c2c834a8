// The one header that a job needs. docs/writing-jobs.md teaches it.
//
// A job is a function that fills in an mr::Job<Key, Value>. A key is a plain struct, and its
// fields, in the order declared, are its sort order; ties fall to the value's. The function runs at
// submit and again at the start of every attempt, so it should only declare.
#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "mr/fields.h"
#include "mr/groups.h"
#include "mr/join.h"
#include "mr/loops.h"
#include "mr/output.h"
#include "mr/scan.h"
#include "mr/settings.h"
#include "mr/task.h"
#include "mr/words.h"

namespace mr {

// The calls that give a round a mapper: for all the job's input, or for one named input.
template <class K, class V>
class Mappers {
 public:
  explicit Mappers(internal::Round::Mapper& mapper) : mapper_(mapper) {}

  template <class F>
  void Map(F map) {
    static_assert(std::invocable<F&, std::string_view, Emitter<K, V>&>,
                  "Map wants a function like [](std::string_view line, auto& out) { ... }");
    MapTask([map = std::move(map)](Task&, Lines& lines, Emitter<K, V>& out) mutable {
      for (std::string_view line : lines) map(line, out);
    });
  }

  // Cuts each line at its first `separator`. A line without one is all key.
  template <std::invocable<std::string_view, std::string_view, Emitter<K, V>&> F>
  void MapKeyValue(F map, char separator = '\t') {
    Map([map = std::move(map), separator](std::string_view line, Emitter<K, V>& out) mutable {
      const size_t cut = std::min(line.find(separator), line.size());
      map(line.substr(0, cut), line.substr(std::min(cut + 1, line.size())), out);
    });
  }

  // The primitive. It is called once for a whole split, so its locals are its state.
  template <std::invocable<Task&, Lines&, Emitter<K, V>&> F>
  void MapTask(F map) {
    mapper_ = [map = std::move(map)](auto& task, auto& input, auto& output) mutable {
      Lines lines(input);
      Emitter<K, V> out(task, &input, output);
      map(out.task(), lines, out);
    };
  }

 private:
  internal::Round::Mapper& mapper_;
};

// A job, or one round of a job: records that are made, partitioned, sorted and grouped. A handle,
// good until the job's function returns.
template <class K, class V = None>
class Job : public JobSettings, public Mappers<K, V> {
  static_assert(Encodable<K> && Encodable<V>,
                "A key or value must be a number, an enum, a std::string, a std::string_view, an "
                "mr::Desc, std::vector or std::optional of one, or a plain struct of up to twelve "
                "such fields");

 public:
  Job(internal::Definition& definition, internal::Round& round)
      : JobSettings(definition, round), Mappers<K, V>(round.map) {
    round.key_leaves = internal::kLeaves<K>;
    if (round.format) return;
    SetFormat([](const K& key, const V& value, Output& out) { out.Line(key, value); });
  }

  // The usual forms, besides Map.

  // Folds the values of equal keys into one, always before Reduce sees them.
  // REQUIRES: `fold` is associative and commutative.
  template <std::invocable<V, V> F>
  void Combine(F fold) {
    using namespace internal;
    RoundToChange().fold = [fold](std::string& into, std::string_view value) mutable {
      const Decoded<V> a(into), b(value);
      const V folded(fold(*a, *b));
      std::string encoded(EncodedBytes(folded), '\0');
      Encode(encoded.data(), folded);
      into = std::move(encoded);
    };
    if constexpr (constexpr size_t kBytes = FixedBytes<V>(); kBytes < kVariableSize) {
      RoundToChange().value_bytes = kBytes;
      RoundToChange().key_bytes = FixedBytes<K>() < kVariableSize ? FixedBytes<K>() : 0;
      RoundToChange().fold_in_place = [fold](std::span<const Round::Folding> batch) mutable {
        for (const auto [into, value] : batch) {
          Encode(into, V(fold(*Decoded<V>({into, kBytes}), *Decoded<V>({value, kBytes}))));
        }
      };
    }
  }

  template <class F>
  void Reduce(F reduce) {
    static_assert(std::invocable<F&, Group<K, V>&, Output&>,
                  "Reduce wants a function like [](auto& group, mr::Output& out) { ... }");
    ReduceTask([reduce = std::move(reduce)](Task&, Groups<K, V>& groups, Output& out) mutable {
      for (Group<K, V>& group : groups) reduce(group, out);
    });
  }

  // How each record is written where there is no Reduce. Default: one tab-separated line.
  template <std::invocable<const K&, const V&, Output&> F>
  void Format(F format) {
    internal::SetOutput(definition_, {{&round_}});
    SetFormat(std::move(format));
  }

  // More rounds. They run in the order declared. The output is written from the one that has a
  // Reduce or a Format, or else from the last.

  // Declares a round whose records are what `reduce` emits for each group of this one. A round that
  // several others read is made once, and kept for as long as they need it.
  template <class K2, class V2 = None, class F>
  Job<K2, V2>& Then(std::string_view name, F reduce) {
    static_assert(std::invocable<F&, Group<K, V>&, Emitter<K2, V2>&>,
                  "Then wants a function like [](auto& group, auto& out) { ... }");
    return ThenTask<K2, V2>(name, [reduce = std::move(reduce)](Task&, Groups<K, V>& groups,
                                                               Emitter<K2, V2>& out) mutable {
      for (Group<K, V>& group : groups) reduce(group, out);
    });
  }

  // Joins this round with others, by their groups.
  template <class... Ks, class... Vs>
  Join<Job, Job<Ks, Vs>...> With(Job<Ks, Vs>&... others) {
    return Join<Job, Job<Ks, Vs>...>(*this, others...);
  }

  // Declares another round that reads the input, and so needs a mapper of its own.
  template <class K2, class V2 = None>
  Job<K2, V2>& AddRound(std::string_view name) {
    return internal::HandleOf<K2, V2>(definition_, internal::AddRound(definition_, name, {}));
  }

  // For this round's mapper of one named input, which this declares as AddInput does. A round that
  // has only such mappers reads only their inputs.
  Mappers<K, V> From(std::string_view input, std::string_view help = "") {
    AddInput(input, help);
    internal::Round::Mapper& mapper = RoundToChange().map_by_input[std::string(input)];
    if (mapper) {
      Refuse("the round " + round_.name + " has two mappers for " + std::string(input) +
             "; make them one, or give the second a round of its own with AddRound");
    }
    return Mappers<K, V>(mapper);
  }

  // The primitives. Each is called once for a whole task or run, so its locals are its state.

  template <class K2, class V2 = None, std::invocable<Task&, Groups<K, V>&, Emitter<K2, V2>&> F>
  Job<K2, V2>& ThenTask(std::string_view name, F reduce) {
    internal::Round& next = internal::AddRound(definition_, name, {{&round_}});
    next.then = [reduce = Emitting<K2, V2>(std::move(reduce))](auto& task, auto inputs,
                                                               auto& output) mutable {
      reduce(task, *inputs[0], output);
    };
    return internal::HandleOf<K2, V2>(definition_, next);
  }

  // Hadoop's combiner: runs on the map side, zero or more times, on sorted groups of any partition.
  // What it emits is partitioned and sorted afresh.
  template <std::invocable<Task&, Groups<K, V>&, Emitter<K, V>&> F>
  void CombineRun(F combine) {
    RoundToChange().combine_run = Emitting<K, V>(std::move(combine));
  }

  // For many keys that each come a few times, far apart. Mappers then sort nothing. Each reducer
  // calls `combine` once, sorts what that emits, and reduces it. The groups that `combine` reads
  // are buckets: unsorted records of a small share of the keys, so that a hash table of them stays
  // in the cache. A key's records are all in one bucket.
  template <std::invocable<Task&, Groups<K, V>&, Emitter<K, V>&> F>
  void CombineBuckets(F combine) {
    RoundToChange().combine_buckets = Emitting<K, V>(std::move(combine));
  }

  // As CombineBuckets, for a job of one round that can write most of its output with no sorting, as
  // a hash join can. What `reduce` cannot finish it emits, to be sorted and reduced as usual. The
  // records whose keys `leads` come first in their bucket; otherwise they are in the input's order.
  template <std::invocable<Task&, Groups<K, V>&, Output&, Emitter<K, V>&> F>
    requires internal::Text<K>
  void ReduceBuckets(bool (*leads)(std::string_view key), F reduce) {
    RoundToChange().leads_bucket = leads;
    RoundToChange().reduce_buckets = [reduce = std::move(reduce), &job = definition_](
                                         auto& task, auto& input, auto& files, auto& rest) mutable {
      Groups<K, V> buckets(input);
      Output out(task, files, job.row_format.get());
      Emitter<K, V> unfinished(task, nullptr, rest);
      reduce(out.task(), buckets, out, unfinished);
    };
  }

  template <std::invocable<Task&, Groups<K, V>&, Output&> F>
  void ReduceTask(F reduce) {
    internal::SetOutput(definition_, {{&round_}});
    definition_.reduce = [write = Writing(std::move(reduce))](auto& task, auto inputs,
                                                              auto& files) mutable {
      write(task, *inputs[0], files);
    };
  }

  // Order, groups and partitions.

  // `compare` is three-way: it returns an int or an ordering. Keys that it ties are one group,
  // unless the job groups otherwise.
  template <std::invocable<const K&, const K&> F>
  void SortWith(F compare) {
    static_assert(!std::same_as<std::invoke_result_t<F&, const K&, const K&>, bool>,
                  "SortWith wants a three-way comparison, such as a <=> b, not a less-than");
    RoundToChange().compare = [compare](std::string_view a, std::string_view b) mutable {
      const auto order = compare(*internal::Decoded<K>(a), *internal::Decoded<K>(b));
      return order < 0 ? -1 : order > 0 ? 1 : 0;  // NOLINT(modernize-use-nullptr)
    };
  }

  // Default: the whole key.
  template <auto... Fields>
  void GroupBy() {
    RoundToChange().group_by = LeadingFields<Fields...>();
  }

  // For a key of bytes that the job lays out at run time. `measure` says how many of them make the
  // group. REQUIRES: no group's bytes start with another's, unless they are its whole key.
  void GroupByPrefix(size_t (*measure)(std::string_view key))
    requires internal::Text<K>
  {
    RoundToChange().group_by = {.fields = 1, .leaves = 1, .measure = measure};
  }

  // `same` returns true, or a three-way zero, for keys of one group.
  // REQUIRES: once sorted, a group's keys are adjacent.
  template <std::invocable<const K&, const K&> F>
  void GroupWith(F same) {
    RoundToChange().same_group = [same](std::string_view a, std::string_view b) mutable {
      const auto verdict = same(*internal::Decoded<K>(a), *internal::Decoded<K>(b));
      if constexpr (std::same_as<decltype(verdict), const bool>) {
        return verdict;
      } else {
        return verdict == 0;  // NOLINT(modernize-use-nullptr)
      }
    };
  }

  // Default: the group.
  template <auto... Fields>
  void PartitionBy() {
    RoundToChange().partition_by = LeadingFields<Fields...>();
  }

  // `partition` is given the number of partitions, and returns one from 0 up to it.
  // REQUIRES: a group's keys get one partition.
  template <std::invocable<const K&, int> F>
  void PartitionWith(F partition) {
    RoundToChange().partition = [partition](std::string_view key, int count) mutable {
      return static_cast<int64_t>(partition(*internal::Decoded<K>(key), count));
    };
  }

 private:
  template <class F>
  void SetFormat(F format) {
    round_.format =
        Writing([format = std::move(format)](Task&, Groups<K, V>& groups, Output& out) mutable {
          for (const auto& [key, value] : groups.records()) format(key, value, out);
        });
  }

  template <class F>
  auto Writing(F write) {
    return [write = std::move(write), &job = definition_](auto& task, auto& input,
                                                          auto& files) mutable {
      Groups<K, V> groups(input);
      Output out(task, files, job.row_format.get());
      write(out.task(), groups, out);
    };
  }

  template <class K2, class V2, class F>
  static auto Emitting(F reduce) {
    return [reduce = std::move(reduce)](auto& task, auto& input, auto& output) mutable {
      Groups<K, V> groups(input);
      Emitter<K2, V2> out(task, nullptr, output);
      reduce(out.task(), groups, out);
    };
  }

  template <auto... Fields>
  static internal::KeyPrefix LeadingFields() {
    constexpr bool kLeading = internal::AreLeadingFields<K, Fields...>();
    static_assert(kLeading,
                  "GroupBy and PartitionBy take the key's first fields, in the order declared: "
                  "reorder the key's fields, or use GroupWith or PartitionWith");
    if constexpr (kLeading) return internal::PrefixOf<K, sizeof...(Fields)>();
    return {};
  }
};

namespace internal {

template <class K, class V>
Define Erase(void (*define)(Job<K, V>&)) {
  return [define](Definition& definition) {
    Job<K, V> job(definition, AddRound(definition, "input", {}));
    define(job);
  };
}

}  // namespace internal

// int main(int argc, char** argv) { return mr::Main(argc, argv, MyJob); }
template <class K, class V>
int Main(int argc, char** argv, void (*define)(Job<K, V>&)) {
  return internal::RunExecutable(argc, argv, internal::Erase(define));
}

}  // namespace mr
