// Finds the workers to blame when some cannot fetch from others, or fetch too slowly.
//
// A troubled link does not say which of its two ends is at fault. So the links are judged together:
// the fewest workers whose absence would leave no troubled link are cut off.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "master/scheduler/cluster.h"

namespace millrace {

class Network {
 public:
  // The stronger evidence is the greater.
  enum class Evidence { kSlowFetch, kFailedFetch, kFailedProbe };

  struct Verdict {
    std::string why;
    Duration lasted{};  // From the first report of the present spell of trouble to the latest.
    Time latest = Time::min();
  };
  using Verdicts = std::map<WorkerKey, Verdict>;

  // What is known against a worker, besides its links.
  struct Doubts {
    bool is_stuck = false;
    Time last_failure = Time::min();
  };
  using FindDoubts = std::function<Doubts(WorkerKey)>;

  explicit Network(Cluster& cluster) : cluster_(cluster) {}

  void Report(WorkerKey reader, WorkerKey source, Evidence evidence, std::string_view why);
  void Forget(WorkerKey key);
  bool HasTroubledLink(WorkerKey key) const;

  // Forgets old trouble, and decides afresh who is cut off. A stuck worker is blamed for all its
  // links. Of two workers that the links cannot tell apart, the one that failed later is blamed.
  void Judge(const FindDoubts& doubts);
  const Verdicts& cut_off() const { return cut_off_; }

  // Has each worker probe the next few, and those that it has had trouble with. That finds a cut
  // before a job does, tells a link's two ends apart, and shows when it has been mended.
  void SendProbeLists();

 private:
  struct Ends {
    WorkerKey reader;
    WorkerKey source;

    bool Has(WorkerKey key) const { return reader == key || source == key; }
    auto operator<=>(const Ends&) const = default;
  };
  struct Spell {
    Evidence evidence = Evidence::kSlowFetch;
    std::string why;
    Time first;
    Time latest;
  };
  struct ProbeList {
    LinkId link = 0;
    std::vector<WorkerKey> peers;

    bool operator==(const ProbeList&) const = default;
  };

  std::vector<WorkerKey> FindSuspects(Evidence least, const FindDoubts& doubts) const;
  std::set<WorkerKey> TroubledSources(Evidence least) const;
  Verdict Explain(WorkerKey suspect, Evidence least) const;

  Cluster& cluster_;
  std::map<Ends, Spell> spells_;
  Verdicts cut_off_;
  std::map<WorkerKey, ProbeList> probe_lists_;  // As last sent.
};

}  // namespace millrace
