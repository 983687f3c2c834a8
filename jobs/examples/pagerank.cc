// The PageRank of each node, from lines of FROM<TAB>TO. A link that is repeated counts each time.
//
//   mrctl run build/examples/pagerank --input samples/links.txt -D rounds=20
#include <mr/job.h>

struct Node {
  double rank;
  int64_t links;  // That leave it.
};
using Ranks = mr::Job<int64_t, Node>;

void PageRank(mr::Job<int64_t, int64_t>& links) {
  links.Map([](std::string_view line, auto& out) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.empty() || line.starts_with('#')) return;
    int64_t from = 0, to = 0;
    const bool is_link = mr::Scan(line, "{} {}", from, to) || mr::Scan(line, "{},{}", from, to);
    is_link ? out.Emit(from, to) : out.Reject("want FROM<TAB>TO, as integers");
  });
  links.AnyValueOrder();

  // Lists are quicker to read again than single links. A long one is cut, to fit in memory.
  auto& lists = links.Then<int64_t, std::vector<int64_t>>("lists", [](auto& group, auto& out) {
    std::vector<int64_t> targets;
    for (const auto& [from, to] : group) {
      if (targets.size() == 1000) out.Emit(from, std::exchange(targets, {}));
      targets.push_back(to);
    }
    out.Emit(group.key(), targets);
  });
  Ranks& nodes = lists.Then<int64_t, Node>("nodes", [](auto& group, auto& out) {
    for (const auto& [from, targets] : group) {
      out.Emit(from, {1, std::ssize(targets)});
      for (const int64_t to : targets) out.Emit(to, {1, 0});
    }
  });
  nodes.Combine([](Node a, Node b) { return Node{1, a.links + b.links}; });

  const auto pass_along = [](int64_t id, auto& own, auto& leaving, auto& out) {
    const auto [rank, count] = *own.first();
    out.Emit(id, {0.15, count});
    for (const auto& [from, targets] : leaving) {
      for (const int64_t to : targets) out.Emit(to, {0.85 * rank / static_cast<double>(count), 0});
    }
  };
  const int rounds = links.Param("rounds", 10, "How often the ranks are passed along the links");
  Ranks& ranks = mr::Repeat(nodes, rounds, [&](Ranks& last) {
    Ranks& next = last.With(lists).Then<int64_t, Node>("ranks", pass_along);
    next.Combine([](Node a, Node b) { return Node{a.rank + b.rank, a.links + b.links}; });
    return next;
  });
  ranks.Format([](int64_t id, const Node& node, mr::Output& out) { out.Line(id, node.rank); });
}

int main(int argc, char** argv) { return mr::Main(argc, argv, PageRank); }
