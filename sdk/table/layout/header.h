// Tells a file's titles and header from its rows.
#pragma once

#include <string_view>

#include "sdk/table/spec.h"

namespace mr::internal {

// Throws Unreadable.
Sheet ReadSheet(std::string_view head, const TableSpec& spec);

// Whether enough of the cells are names of wanted columns to leave no doubt that they are a header.
bool IsSureHeader(const Cells& names, const TableSpec& spec);

}  // namespace mr::internal
