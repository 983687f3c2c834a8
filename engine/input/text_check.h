// Tells 8-bit text from all that a job would misread as text. Every job's input passes here.
#pragma once

#include <string>
#include <string_view>

namespace millrace {

// Fails the job, with the remedy, if the file is plainly not text. `head` is its start, once
// unpacked. `delimiter` is the job's own end of a record, if it has one; text may hold any of its
// bytes.
void CheckIsText(const std::string& path, std::string_view head, std::string_view delimiter);

}  // namespace millrace
