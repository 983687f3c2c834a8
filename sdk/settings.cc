#include "mr/settings.h"

#include <strings.h>

#include <algorithm>
#include <set>

#include "common/exact_sum.h"
#include "common/limits.h"
#include "common/text/utf8.h"
#include "mr/internal/graph.h"

namespace mr {

std::string JobSettings::Param(std::string_view name, std::string_view fallback,
                               std::string_view help) {
  auto& declared = definition_.parameters;
  if (std::ranges::count(declared, name, &internal::Parameter::name) == 0) {
    declared.push_back({std::string(name), std::string(fallback), std::string(help)});
  }
  const auto given = definition_.given.find(name);
  return given == definition_.given.end() ? std::string(fallback) : given->second;
}

const std::map<std::string, std::string, std::less<>>& JobSettings::AllParams() {
  definition_.takes_any_parameter = true;
  return definition_.given;
}

std::optional<bool> JobSettings::OptionalFlag(std::string_view name, std::string_view help) {
  const std::string text = Param(name, "", help);
  std::ranges::find(definition_.parameters, name, &internal::Parameter::name)->is_flag = true;
  if (!definition_.given.contains(name)) return std::nullopt;
  const auto is_text = [&](const char* word) { return strcasecmp(word, text.c_str()) == 0; };
  if (std::ranges::any_of(std::array{"true", "yes", "on", "1"}, is_text)) return true;
  if (std::ranges::none_of(std::array{"false", "no", "off", "0"}, is_text)) {
    RefuseParam(name, "true or false");
  }
  return false;
}

std::vector<std::string> JobSettings::RepeatedParam(std::string_view name, std::string_view help) {
  Param(name, "", help);
  std::vector<std::string> values;
  for (auto [given, end] = definition_.all_given.equal_range(name); given != end; ++given) {
    values.push_back(given->second);
  }
  return values;
}

void JobSettings::AddInput(std::string_view name, std::string_view help) {
  if (name.empty() || name.find_first_of("=/") != std::string_view::npos) {
    return Refuse("an input's name must not be empty, or have = or / in it");
  }
  if (std::ranges::count(definition_.inputs, name, &internal::NamedInput::name) == 0) {
    definition_.inputs.push_back({std::string(name), std::string(help)});
  }
}

std::optional<std::string_view> JobSettings::Survey(
    std::function<std::string(Task&, Inputs&)> look) {
  const size_t index = definition_.surveys++;
  if (index < definition_.surveyed.size()) return definition_.surveyed[index];
  if (index == definition_.surveyed.size()) {
    definition_.next_survey = [look = std::move(look)](auto& task_port, auto& inputs_port) {
      Task task(task_port);
      Inputs inputs(inputs_port);
      return look(task, inputs);
    };
  }
  return std::nullopt;
}

TableFormat JobSettings::FormatParam(TableFormat fallback) {
  const std::string text =
      Param("format", "", "csv, tsv or jsonl. On a terminal the default is aligned columns");
  if (text.empty()) return definition_.to_terminal ? TableFormat::kAligned : fallback;
  if (strcasecmp(text.c_str(), "csv") == 0) return TableFormat::kCsv;
  if (strcasecmp(text.c_str(), "tsv") == 0) return TableFormat::kTsv;
  if (strcasecmp(text.c_str(), "jsonl") != 0) RefuseParam("format", "csv, tsv or jsonl");
  return TableFormat::kJsonLines;
}

const RowFormat& JobSettings::Columns(const std::vector<std::string>& names, TableFormat format,
                                      bool header) {
  const RowFormat& rows = *(definition_.row_format = std::make_shared<RowFormat>(
                                format, names, definition_.expects_decimal_commas));
  definition_.is_aligned = format == TableFormat::kAligned;
  std::string& line = definition_.part_header = {};
  if (format == TableFormat::kJsonLines) {
    std::set<std::string_view> seen;
    for (const std::string& name : names) {
      if (!millrace::IsUtf8(name)) Refuse(RowFormat::kNotUtf8);
      if (seen.insert(name).second) continue;
      Refuse("two columns are named \"" + name +
             "\", which a JSON object cannot hold; leave one out, or give --format csv");
    }
  } else if (header && !names.empty()) {
    std::vector<Cell> cells;
    for (const std::string& name : names) cells.push_back({name});
    line.resize(rows.MaxBytes(0, cells));
    const char* end = rows.End(line.data(), rows.Write(line.data(), 0, cells), cells.size());
    line.resize(static_cast<size_t>(end - line.data()));
    line += '\n';
  }
  return rows;
}

void JobSettings::Refuse(std::string_view why) {
  if (definition_.refusal.empty()) definition_.refusal = why.empty() ? "the job refused" : why;
}

void JobSettings::RefuseParam(std::string_view name, std::string_view wanted) {
  const auto given = definition_.given.find(name);
  const std::string typed = given == definition_.given.end() ? " is missing" : "=" + given->second;
  Refuse(std::string("-D ").append(name).append(typed).append(": want ").append(wanted));
}

Counter JobSettings::AddCounter(std::string_view name) {
  return Counter(&definition_.counters[std::string(name)]);
}

internal::TotalState& JobSettings::TotalNamed(std::string_view name, bool is_whole) {
  using namespace millrace;
  const auto [found, is_new] = definition_.totals.try_emplace(std::string(name));
  if (is_new) found->second = {is_whole, std::make_shared<ExactSum>()};
  if (found->second.is_whole != is_whole) {
    Refuse("the total " + found->first + " is both an int64_t and a double; give each a name");
  }
  if (name.empty() || name.size() > kMaxCounterNameBytes ||
      definition_.totals.size() > kMaxTotals) {
    Refuse("a job may have " + std::to_string(kMaxTotals) + " totals, with names of 1 to " +
           std::to_string(kMaxCounterNameBytes) + " bytes");
  }
  return found->second;
}

Check JobSettings::AddCheck(std::string_view name, CheckRule rule) {
  return Check(definition_.checks.emplace(name, internal::CheckState{rule}).first->second);
}

Agreement JobSettings::AddAgreement(std::string_view subject, std::string_view remedy) {
  const internal::AgreementState state{std::string(remedy)};
  return Agreement(definition_.agreements.emplace(subject, state).first->second);
}

internal::Round& JobSettings::RoundToChange() {
  if (round_.number < definition_.loops.tested_rounds) {
    Refuse("the round " + round_.name +
           " is changed after a test of RepeatUntil, by when it has been made; say how it is "
           "combined, ordered and partitioned where it is declared, or add a round with Then");
  }
  return round_;
}

void JobSettings::Name(std::string_view name) { internal::NameRound(definition_, round_, name); }

void JobSettings::Reducers(int count) {
  if (count < 0 || count > static_cast<int>(millrace::kMaxReducers)) {
    return Refuse(std::to_string(count) + " reducers: want 0 to " +
                  std::to_string(millrace::kMaxReducers));
  }
  RoundToChange().reducers = count;
}

void JobSettings::LeaveMemory(double share) {
  if (share >= 0.1 && share <= 0.9) {
    definition_.memory_left_to_job = share;
  } else {
    Refuse("LeaveMemory wants a share from 0.1 to 0.9");
  }
}

void JobSettings::KeepFirst(int64_t count) {
  if (count < 1)
    return Refuse("cannot keep the first " + std::to_string(count) + ": want 1 or more");
  RoundToChange().keep_first = count;
}

}  // namespace mr
