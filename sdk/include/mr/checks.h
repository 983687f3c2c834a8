// What a job's input must be like as a whole. A map sees only its split, so mappers note what they
// see, and the notes are judged once all maps have ended. Both classes are handles, which
// JobSettings gives out: copy them into a mapper.
#pragma once

#include <string>
#include <string_view>

#include "mr/internal/definition.h"

namespace mr {

// Counts the records that pass some test and those that fail it. CheckRule says how many must pass.
class Check {
 public:
  explicit Check(internal::CheckState& state) : state_(&state) {}

  void Pass() const { ++state_->passed; }
  // `describe()` gives the message with which the job would fail. Only the first record calls it.
  template <class F>
  void Fail(const F& describe) const {
    if (state_->failed++ == 0) state_->message = describe();
  }

 private:
  internal::CheckState* state_;
};

// Something that must be the same all through the input, such as a unit.
class Agreement {
 public:
  explicit Agreement(internal::AgreementState& state) : state_(&state) {}

  // `place` says where the value was seen, and is usually the file.
  [[gnu::noinline]] void Note(std::string_view value, std::string_view place) const {
    if (state_->places.size() < 2) state_->places.emplace(value, place);
  }

 private:
  internal::AgreementState* state_;
};

}  // namespace mr
