// Each shop's takings from its paid orders. A sum of two currencies would mean nothing, so the job
// checks that the whole input has one.
#include <mr/job.h>

void Takings(mr::Job<std::string_view, int64_t>& job) {
  const mr::Agreement currencies = job.AddAgreement("currencies", "convert them to one");
  const mr::Check is_paid = job.AddCheck("paid", mr::CheckRule::kAnyInJob);
  job.Map([=](std::string_view line, auto& out) {
    std::string_view shop, currency, state;
    int64_t cents = 0;
    if (!mr::Scan(line, "{} {} {} {}", shop, cents, currency, state))
      return out.Reject("want a row like Oslo 1250 NOK paid");
    if (state != "paid") return is_paid.Fail([] { return "no order has the state paid"; });
    is_paid.Pass();
    currencies.Note(currency, out.file());
    out.Emit(shop, cents);
  });
  job.Combine(std::plus<>());
}

int main(int argc, char** argv) { return mr::Main(argc, argv, Takings); }
