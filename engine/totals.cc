#include "engine/totals.h"

#include <array>
#include <charconv>

#include "common/exact_sum.h"
#include "engine/failure.h"

namespace millrace {
namespace {

using mr::internal::Definition;
using mr::internal::RoundSpan;
using mr::internal::TotalState;

std::string_view SumBefore(const Definition& job, uint32_t round, const std::string& name) {
  const auto sums = job.totals_before.find(round);
  if (sums == job.totals_before.end()) return {};
  const auto sum = sums->second.find(name);
  return sum == sums->second.end() ? std::string_view() : sum->second;
}

TotalState::Reading Read(const Definition& job, const std::string& name, RoundSpan rounds) {
  ExactSum sum;
  sum.AddSerialized(SumBefore(job, rounds.end, name));
  sum.SubtractSerialized(SumBefore(job, rounds.begin, name));
  if (!job.totals.at(name).is_whole) return {.real = sum.ToDouble()};
  const std::optional<int64_t> whole = sum.ToInteger();
  if (!whole) FailJob("the total " + name + " does not fit in 64 bits; make it a double");
  return {.whole = *whole};
}

}  // namespace

void ShowTotals(Definition& job, uint32_t round, RoundSpan last_turn) {
  for (auto& [name, total] : job.totals) {
    total.value = Read(job, name, {0, round});
    total.last_turn = Read(job, name, last_turn);
    total.is_readable = true;
  }
}

void HideTotals(Definition& job) {
  for (auto& [name, total] : job.totals) total.is_readable = false;
}

std::string DescribeLastTurn(const Definition& job) {
  std::string sums;
  for (const auto& [name, total] : job.totals) {
    const auto [real, whole] = total.last_turn;
    if (real == 0 && whole == 0) continue;
    std::array<char, 32> digits;
    char* const end = total.is_whole ? std::to_chars(digits.begin(), digits.end(), whole).ptr
                                     : std::to_chars(digits.begin(), digits.end(), real).ptr;
    sums.append(sums.empty() ? "" : ", ").append(digits.begin(), end).append(" to ").append(name);
  }
  return sums.empty() ? "" : " (the last added " + sums + ")";
}

void ReportTotals(const Definition& job, proto::Result& result) {
  for (const auto& [name, state] : job.totals) {
    proto::Total& total = *result.add_totals();
    total.set_name(name);
    total.set_sum(state.added->Serialize());
    total.set_is_whole(state.is_whole);
  }
}

}  // namespace millrace
