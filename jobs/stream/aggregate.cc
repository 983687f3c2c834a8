#include "jobs/stream/aggregate.h"

#include <cmath>
#include <map>
#include <optional>

#include "jobs/stream/keys/java_text.h"

namespace millrace::stream {
namespace {

std::string Quoted(std::string_view text) { return "'" + std::string(text.substr(0, 100)) + "'"; }

int64_t ReadLong(std::string_view text) {
  if (const std::optional<int64_t> number = ParseLong(text)) return *number;
  throw BadAggregate("want a whole number of up to 64 bits, not " + Quoted(text));
}

int64_t Sum(int64_t a, int64_t b) {
  if (int64_t sum = 0; !__builtin_add_overflow(a, b, &sum)) return sum;
  throw BadAggregate("a sum does not fit in 64 bits; use DoubleValueSum, or a reducer of your own");
}
int64_t Max(int64_t a, int64_t b) { return std::max(a, b); }
int64_t Min(int64_t a, int64_t b) { return std::min(a, b); }

template <int64_t (*Fold)(int64_t, int64_t)>
class LongValue : public Aggregator {
  void Add(std::string_view value) override {
    const int64_t number = ReadLong(value);
    result_ = result_ ? Fold(*result_, number) : number;
  }
  std::string Report() override { return std::to_string(*result_); }
  bool Combines() const override { return true; }

  std::optional<int64_t> result_;
};

template <bool kGreatest>
class StringValue : public Aggregator {
  void Add(std::string_view value) override {
    if (!result_ ||
        (kGreatest ? PrecedesInUtf16(*result_, value) : PrecedesInUtf16(value, *result_))) {
      result_ = value;
    }
  }
  std::string Report() override { return *result_; }
  bool Combines() const override { return true; }

  std::optional<std::string> result_;
};

// It does not combine, so that its rounding does not depend on the splits.
class DoubleValueSum : public Aggregator {
  void Add(std::string_view value) override {
    const std::optional<double> number = ParseDouble(value);
    if (!number) throw BadAggregate("want a number, not " + Quoted(value));
    sum_ += *number;
  }
  std::string Report() override { return FormatDouble(sum_); }

  double sum_ = 0;
};

class UniqValueCount : public Aggregator {
  void Add(std::string_view value) override {
    if (count_ == 0 || value != last_) ++count_;
    last_ = value;
  }
  std::string Report() override { return std::to_string(count_); }

  std::string last_;
  int64_t count_ = 0;
};

// A value is ITEM, or ITEM TAB COUNT. The report is on the items' total counts.
class ValueHistogram : public Aggregator {
  void Add(std::string_view value) override {
    // Values that start with an item are adjacent, so any other ends it.
    std::erase_if(open_, [&](const auto& item) {
      const bool ended = !value.starts_with(item.first);
      if (ended) ++items_by_count_[item.second];
      return ended;
    });
    const size_t tab = value.rfind('\t');
    int64_t& count = open_[std::string(value.substr(0, tab))];
    count = Sum(count, tab == std::string_view::npos ? 1 : ReadLong(value.substr(tab + 1)));
  }

  std::string Report() override {
    for (const auto& [item, count] : open_) ++items_by_count_[count];
    int64_t items = 0;
    int64_t total = 0;
    ForEachCount([&](int64_t count) {
      ++items;
      total = Sum(total, count);
    });
    const double mean = static_cast<double>(total) / static_cast<double>(items);
    int64_t seen = 0;
    int64_t median = 0;
    double squares = 0;
    ForEachCount([&](int64_t count) {
      if (seen++ == items / 2) median = count;
      const double difference = static_cast<double>(count) - mean;
      squares += difference * difference;
    });

    std::string report;
    for (const int64_t number :
         {items, items_by_count_.begin()->first, median, items_by_count_.rbegin()->first}) {
      report += std::to_string(number) + '\t';
    }
    return report + FormatDouble(mean) + '\t' +
           FormatDouble(std::sqrt(squares / static_cast<double>(items)));
  }

  // The items are added up from the least count, since Hadoop does so and the rounding must agree.
  template <class Visit>
  void ForEachCount(Visit visit) const {
    for (const auto& [count, items] : items_by_count_) {
      for (int64_t i = 0; i < items; ++i) visit(count);
    }
  }

  std::map<std::string, int64_t> open_;
  std::map<int64_t, int64_t> items_by_count_;
};

template <class T>
std::unique_ptr<Aggregator> Make() {
  return std::make_unique<T>();
}

constexpr std::pair<std::string_view, std::unique_ptr<Aggregator> (*)()> kTypes[] = {
    {"LongValueSum:", Make<LongValue<Sum>>},      {"LongValueMax:", Make<LongValue<Max>>},
    {"LongValueMin:", Make<LongValue<Min>>},      {"DoubleValueSum:", Make<DoubleValueSum>},
    {"StringValueMax:", Make<StringValue<true>>}, {"StringValueMin:", Make<StringValue<false>>},
    {"UniqValueCount:", Make<UniqValueCount>},    {"ValueHistogram:", Make<ValueHistogram>},
};

}  // namespace

std::unique_ptr<Aggregator> Aggregator::For(std::string_view key) {
  for (const auto& [prefix, make] : kTypes) {
    if (key.starts_with(prefix)) return make();
  }
  std::string why = "want a key that starts with one of";
  for (const auto& [prefix, make] : kTypes) why.append(" ").append(prefix);
  throw BadAggregate(why);
}

}  // namespace millrace::stream
