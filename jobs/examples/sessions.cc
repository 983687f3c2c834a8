// Cuts each user's clicks into sessions, wherever they pause for longer than the gap. A user who is
// not among the users has no country, and a click with no user is only counted.
//
//   mrctl run build/examples/sessions samples/visits.jsonl samples/users.csv
#include <mr/rows.h>

struct Click {
  std::string_view user;
  double time;
};

void Sessions(mr::Job<Click>& clicks) {
  const double gap = clicks.Param("gap", 1800.0, "The longest pause in a session, in seconds");
  clicks.AddInput("clicks", "Rows with a user, and a time in seconds");
  clicks.AddInput("users", "Rows with a user and a country");
  mr::Rows log(clicks, "clicks"), list(clicks, "users");
  const int clicker = log.Column("user"), time = log.Column("time");
  const int user = list.Column("user"), country = list.Column("country");
  clicks.Columns({"user", "country", "start", "seconds", "clicks"});

  clicks.Name("clicks");
  const mr::Counter anonymous = clicks.AddCounter("anonymous_clicks");
  clicks.From("clicks").MapTask(log.ForEachRow([=](mr::RowCursor& row, auto& out) {
    if (row[clicker].empty()) return anonymous.Add();
    const std::optional<double> seconds = row.Number(time);
    seconds ? out.Emit({row[clicker], *seconds}) : row.RejectNumber(time);
  }));
  clicks.GroupBy<&Click::user>();

  auto& users = clicks.AddRound<std::string_view, std::string_view>("users");
  users.From("users").MapTask(
      list.ForEachRow([=](mr::RowCursor& row, auto& out) { out.Emit(row[user], row[country]); }));

  users.With(clicks).Reduce([gap](std::string_view id, auto& homes, auto& own, mr::Output& out) {
    if (own.empty()) return;
    const std::optional<std::string> home(homes.first());  // A copy, since a view would not last.
    if (homes.first()) out.task().Fail("two users have the id " + std::string(id));
    double start = 0, last = 0;
    int64_t count = 0;
    for (const auto& [click, none] : own) {
      if (count > 0 && click.time - last > gap) {
        out.Row(id, home, start, last - start, std::exchange(count, 0));
      }
      if (count++ == 0) start = click.time;
      last = click.time;
    }
    out.Row(id, home, start, last - start, count);
  });
}

int main(int argc, char** argv) { return mr::Main(argc, argv, Sessions); }
