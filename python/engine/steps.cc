#include "python/engine/steps.h"

#include <mr/internal/ports.h>

#include <vector>

namespace millrace::python {
namespace {

struct StepParts {
  // A group comes as its key and its items, which are the function's two arguments.
  nb::object Apply(nb::handle item) const {
    return takes_groups ? Owned(PyObject_CallObject(function.ptr(), item.ptr()))
                        : Call(function, item);
  }

  nb::object Iterate(nb::handle returned, std::string_view call) const {
    if (returned.is_none()) {
      Refuse(std::string(call) + " wants an iterable, and " +
             nb::str(nb::getattr(function, "__name__", function)).c_str() +
             " has returned None; yield the items, or return a list");
    }
    return Owned(PyObject_GetIter(returned.ptr()));
  }

  Items& input;
  Source& source;
  nb::object function;
  bool takes_groups;
};

class Map final : public Items, StepParts {
 public:
  explicit Map(StepParts parts) : StepParts(std::move(parts)) {}

  nb::object Next() override {
    return TakeUntilResult(input, source, [&](nb::handle item) { return Apply(item); });
  }
};

class Filter final : public Items, StepParts {
 public:
  explicit Filter(StepParts parts) : StepParts(std::move(parts)) {}

  nb::object Next() override {
    return TakeUntilResult(input, source, [&](const nb::object& item) {
      return nb::bool_(Apply(item)) ? item : nb::object();
    });
  }
};

class FlatMap final : public Items, StepParts {
 public:
  explicit FlatMap(StepParts parts) : StepParts(std::move(parts)) {}

  nb::object Next() override {
    mr::internal::Pulse();
    while (true) {
      nb::object item;
      if (!made_.is_valid() && !(item = input.Next()).is_valid()) return {};
      try {
        if (item.is_valid()) made_ = Iterate(Apply(item), "flat_map");
        if (nb::object next = NextOf(made_); next.is_valid()) return next;
      } catch (const nb::python_error& error) {
        source.RejectOrRethrow(error);
      }
      made_.reset();
    }
  }

 private:
  nb::object made_;  // An iterator over what the function has made of the current item.
};

class MapPartitions final : public Items, StepParts {
 public:
  explicit MapPartitions(StepParts parts) : StepParts(std::move(parts)), loan_(input) {}

  nb::object Next() override {
    mr::internal::Pulse();
    if (!made_.is_valid()) made_ = Iterate(Apply(loan_.iterator()), "map_partitions");
    return NextOf(made_);
  }

 private:
  const Loan loan_;
  nb::object made_;
};

std::unique_ptr<Items> MakeStep(nb::handle plan, Items& input, Source& source) {
  const auto kind = Entry<std::string_view>(plan, "kind");
  StepParts parts = {input, source, LoadFunction(plan["function"], source.notes()),
                     Entry<bool>(plan, "takes_groups")};
  if (kind == "map") return std::make_unique<Map>(std::move(parts));
  if (kind == "filter") return std::make_unique<Filter>(std::move(parts));
  if (kind == "flat_map") return std::make_unique<FlatMap>(std::move(parts));
  return std::make_unique<MapPartitions>(std::move(parts));
}

// Each step is destroyed before the one that it reads, since a generator's `finally` may still
// read.
struct Chain {
  ~Chain() {
    while (!steps.empty()) steps.pop_back();
  }
  Items& last() const { return steps.empty() ? *source : *steps.back(); }

  std::unique_ptr<Source> source;
  std::vector<std::unique_ptr<Items>> steps;
};

}  // namespace

void RunStream(const MakeSource& make_source, nb::handle steps,
               const std::function<void(Items&, Source&)>& drain) {
  Chain chain;
  RunGuarded(
      [&] {
        chain.source = make_source();
        for (const nb::handle step : steps) {
          chain.steps.push_back(MakeStep(step, chain.last(), *chain.source));
        }
        drain(chain.last(), *chain.source);
      },
      [&] { return chain.source ? chain.source->Place() : ""; });
}

}  // namespace millrace::python
