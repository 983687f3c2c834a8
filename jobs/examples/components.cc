// The connected components of a graph, from lines of NODE<TAB>NODE. It writes each node with the
// least node that it is connected to. Each turn passes labels one link on, until none changes.
//
//   mrctl run build/examples/components --input samples/links.txt
#include <mr/job.h>

struct Label {
  int64_t least;  // Of the nodes that this one has heard of.
  bool is_new;    // Its neighbours have yet to be told.

  auto operator<=>(const Label&) const = default;
};
using Labels = mr::Job<int64_t, Label>;

void Components(mr::Job<int64_t, int64_t>& links) {
  links.Name("links");
  links.Map([](std::string_view line, auto& out) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.empty() || line.starts_with('#')) return;
    int64_t a = 0, b = 0;
    if (!mr::Scan(line, "{} {}", a, b) && !mr::Scan(line, "{},{}", a, b)) {
      return out.Reject("want NODE<TAB>NODE, as integers");
    }
    out.Emit(a, b);
    out.Emit(b, a);
  });
  links.AnyValueOrder();
  Labels& start = links.Then<int64_t, Label>(
      "start", [](auto& node, auto& out) { out.Emit(node.key(), {node.key(), true}); });

  const auto changes = links.Total<int64_t>("changes");
  const auto spread = [changes](int64_t id, auto& own, auto& neighbours, auto& out) {
    const Label label = *own.first();
    out.Emit(id, {label.least, false});
    if (!label.is_new) return;
    changes.Add(1);
    for (const auto& [from, to] : neighbours) out.Emit(to, {label.least, true});
  };
  const auto turn = [&](Labels& last) {
    Labels& next = last.With(links).Then<int64_t, Label>("labels", spread);
    next.Combine([](Label a, Label b) { return std::min(a, b); });
    return next;
  };
  const int most = links.Param("turns", 9000, "The most turns to take before giving up");
  Labels& labels = mr::RepeatUntil(start, most, turn, [&] { return changes.last_turn() == 0; });
  labels.Format([](int64_t id, const Label& label, mr::Output& out) { out.Line(id, label.least); });
}

int main(int argc, char** argv) { return mr::Main(argc, argv, Components); }
