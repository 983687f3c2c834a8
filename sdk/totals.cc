#include "mr/totals.h"

#include "common/exact_sum.h"
#include "engine/failure.h"

namespace mr::internal {

void AddToTotal(TotalState& total, double number) { total.added->Add(number); }

void AddToTotal(TotalState& total, int64_t number) { total.added->Add(number); }

void FailUnreadableTotal() {
  millrace::FailJob(
      "the job reads a total while it declares itself, before any round has run; read it inside a "
      "mapper, a Then, a Reduce or the test of RepeatUntil");
}

}  // namespace mr::internal
