#include "master/scheduler/workers/network.h"

namespace millrace {
namespace {

// How long trouble must go on before a worker is cut off for it. If no worker at all can be called,
// the trouble is the network's, and is likely to pass.
constexpr auto kTroubleToCutOff = std::chrono::milliseconds(1500);
constexpr auto kOutageToCutOff = std::chrono::seconds(10);
// It must also be going on, or the last links to be forgotten after an outage would get the blame.
constexpr auto kFreshReport = std::chrono::seconds(1);
// Trouble that is not reported again for this long is over.
constexpr auto kSpellGap = std::chrono::seconds(2);
// But nobody fetches from a worker that is cut off, so what probes cannot see is kept this long.
constexpr auto kUnprobedMemory = std::chrono::seconds(60);

constexpr size_t kNeighboursProbed = 2;
constexpr size_t kMostPeersProbed = 8;
constexpr size_t kMaxLinkWhyBytes = 512;

}  // namespace

void Network::Report(WorkerKey reader, WorkerKey source, Evidence evidence, std::string_view why) {
  if (reader == source) return;
  const auto [found, is_new] = spells_.try_emplace({reader, source});
  Spell& spell = found->second;
  if (is_new || cluster_.now - spell.latest > kSpellGap) spell.first = cluster_.now;
  spell.latest = cluster_.now;
  if (evidence < spell.evidence) return;
  spell.evidence = evidence;
  spell.why = why.substr(0, kMaxLinkWhyBytes);
}

void Network::Forget(WorkerKey key) {
  std::erase_if(spells_, [&](const auto& spell) { return spell.first.Has(key); });
  cut_off_.erase(key);
  probe_lists_.erase(key);
}

bool Network::HasTroubledLink(WorkerKey key) const {
  return std::ranges::any_of(spells_, [&](const auto& spell) { return spell.first.Has(key); });
}

void Network::Judge(const FindDoubts& doubts) {
  std::erase_if(spells_, [&](const auto& entry) {
    const auto& [ends, spell] = entry;
    const bool is_unseen = spell.evidence != Evidence::kFailedProbe &&
                           (cut_off_.contains(ends.reader) || cut_off_.contains(ends.source));
    return cluster_.now - spell.latest > (is_unseen ? kUnprobedMemory : kSpellGap);
  });

  const auto is_most = [&](const auto& some) {
    return 2 * some.size() > cluster_.roster.attached();
  };
  Evidence least = Evidence::kSlowFetch;
  std::vector<WorkerKey> suspects = FindSuspects(least, doubts);
  // A network that is slow everywhere is nobody's fault.
  if (is_most(suspects)) suspects = FindSuspects(least = Evidence::kFailedFetch, doubts);
  const bool is_outage =
      is_most(suspects) && TroubledSources(least).size() >= cluster_.roster.attached();

  Verdicts verdicts;
  for (const WorkerKey key : suspects) {
    Verdict verdict = Explain(key, least);
    const bool is_due = verdict.lasted >= (is_outage ? kOutageToCutOff : kTroubleToCutOff) &&
                        cluster_.now - verdict.latest <= kFreshReport;
    if (is_due || cut_off_.contains(key)) verdicts[key] = std::move(verdict);
  }
  cut_off_ = std::move(verdicts);
}

void Network::SendProbeLists() {
  std::vector<const Worker*> ring;
  for (const auto& [key, worker] : cluster_.roster.all()) {
    if (worker.link != 0) ring.push_back(&worker);
  }
  for (size_t i = 0; i < ring.size(); ++i) {
    const Worker& worker = *ring[i];
    ProbeList list = {worker.link, {}};
    for (size_t ahead = 1; ahead <= kNeighboursProbed && ahead < ring.size(); ++ahead) {
      list.peers.push_back(ring[(i + ahead) % ring.size()]->key);
    }
    for (auto spell = spells_.lower_bound({worker.key, kNoWorker});
         spell != spells_.end() && spell->first.reader == worker.key; ++spell) {
      const WorkerKey source = spell->first.source;
      if (list.peers.size() < kMostPeersProbed && std::ranges::count(list.peers, source) == 0) {
        list.peers.push_back(source);
      }
    }
    if (std::exchange(probe_lists_[worker.key], list) == list) continue;
    proto::ProbePeers& order = *cluster_.Send(worker).mutable_probe_peers();
    for (const WorkerKey key : list.peers) {
      proto::ProbePeers::Peer& peer = *order.add_peers();
      peer.set_worker_id(cluster_.roster[key].hello.worker_id());
      peer.set_address(cluster_.roster[key].hello.address());
    }
  }
}

// A greedy vertex cover. It never takes both ends of the last link, so some worker always remains.
std::vector<WorkerKey> Network::FindSuspects(Evidence least, const FindDoubts& doubts) const {
  std::map<WorkerKey, std::set<WorkerKey>> peers;
  for (const auto& [ends, spell] : spells_) {
    if (spell.evidence < least) continue;
    peers[ends.reader].insert(ends.source);
    peers[ends.source].insert(ends.reader);
  }
  const std::set<WorkerKey> sources = TroubledSources(least);
  // One that is stuck or leaving goes first. A source is likelier at fault than its caller, since
  // firewalls and --advertise concern the calls that come in.
  const auto suspicion = [&](const auto& entry) {
    const auto& [key, others] = entry;
    const auto [is_stuck, last_failure] = doubts(key);
    return std::tuple(is_stuck, cluster_.roster[key].draining, others.size(), last_failure,
                      cut_off_.contains(key), sources.contains(key), key);
  };
  std::vector<WorkerKey> suspects;
  while (!peers.empty()) {
    const auto worst = peers.extract(std::ranges::max_element(peers, {}, suspicion));
    suspects.push_back(worst.key());
    for (const WorkerKey other : worst.mapped()) {
      peers[other].erase(worst.key());
      if (peers[other].empty()) peers.erase(other);
    }
  }
  return suspects;
}

std::set<WorkerKey> Network::TroubledSources(Evidence least) const {
  std::set<WorkerKey> sources;
  for (const auto& [ends, spell] : spells_) {
    if (spell.evidence >= least) sources.insert(ends.source);
  }
  return sources;
}

Network::Verdict Network::Explain(WorkerKey suspect, Evidence least) const {
  Verdict verdict;
  std::pair<Evidence, bool> told = {};
  for (const auto& [ends, spell] : spells_) {
    if (!ends.Has(suspect) || spell.evidence < least) continue;
    verdict.lasted = std::max(verdict.lasted, spell.latest - spell.first);
    verdict.latest = std::max(verdict.latest, spell.latest);
    const bool is_source = ends.source == suspect;
    if (!verdict.why.empty() && std::pair(spell.evidence, is_source) <= told) continue;
    told = {spell.evidence, is_source};
    const std::string& other =
        cluster_.roster[is_source ? ends.reader : ends.source].hello.address();
    if (spell.evidence == Evidence::kSlowFetch) {
      verdict.why = fmt::format("it {} {} too slowly ({}); check its link, firewall and disk",
                                is_source ? "sends to" : "receives from", other, spell.why);
    } else {
      verdict.why = fmt::format("{} cannot reach {}: {}; check the firewall and --advertise",
                                is_source ? other : "it", is_source ? "it" : other, spell.why);
    }
  }
  return verdict;
}

}  // namespace millrace
