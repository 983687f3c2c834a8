// Parameters that name columns.
#pragma once

#include <mr/rows.h>

#include <string>
#include <string_view>
#include <vector>

namespace millrace::tables {

// Every table job lays out its own keys and values.
using TableJob = mr::Job<std::string_view, std::string_view>;

// The place of the first of `marks` that is not within double quotes, or npos.
size_t FindUnquoted(std::string_view text, std::string_view marks);

// The items between the commas of a parameter, however often it is given.
std::vector<std::string> ListParam(mr::JobSettings& job, std::string_view name,
                                   std::string_view help);

// Asks `rows` for each of the columns, and returns their numbers.
std::vector<int> AskFor(mr::Rows& rows, const std::vector<std::string>& columns);

std::vector<std::string> NamesOf(const mr::Rows& rows, const std::vector<int>& columns);

}  // namespace millrace::tables
