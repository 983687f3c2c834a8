#include <string>

#include "jobs/flow/flow.h"
#include "jobs/flow/traffic.h"

namespace millrace {
namespace {

// A sum that overflows stays too large, whatever is added to it and in whatever order.
uint64_t AddBytes(uint64_t a, uint64_t b) { return a > UINT64_MAX - b ? UINT64_MAX : a + b; }

}  // namespace

void FlowSum(mr::Job<std::string_view, FlowBytes>& job) {
  job.Summary("Adds up each phone's bytes up and down. Its output is flowsort's input.");
  job.Repeatable();

  job.MapTask(TrafficTable(job).ForEachRow([](const Traffic& traffic, std::string_view, auto& out) {
    out.Emit(traffic.phone,
             {static_cast<uint64_t>(traffic.up.value), static_cast<uint64_t>(traffic.down.value)});
  }));
  job.Combine([](FlowBytes a, FlowBytes b) {
    return FlowBytes{AddBytes(a.up, b.up), AddBytes(a.down, b.down)};
  });
  job.Format([](std::string_view phone, const FlowBytes& bytes, mr::Output& out) {
    const uint64_t total = AddBytes(bytes.up, bytes.down);
    if (total > kMaxTotal) {
      out.task().Fail(std::string("the total of phone ")
                          .append(phone)
                          .append(" does not fit in 63 bits: check its rows"));
    }
    out.Line(phone, bytes, total);
  });
}

}  // namespace millrace
