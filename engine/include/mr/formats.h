// How a job's input is read and cut, and how its output is named: see Job::Input and Job::Parts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mr {

struct InputFormat {
  // A line ends at LF or CRLF, or at a lone CR in a file that has no LF. Hadoop ends one at every
  // lone CR. Either way a BOM is dropped, and compressed files and archives are unpacked.
  bool as_hadoop = false;
  std::string delimiter = {};        // If set, ends each record; CR and LF are then data.
  int64_t lines_per_split = 0;       // If set, each map gets this many lines of one file.
  bool one_file_per_split = false;   // Small files are not packed, and an empty one gets a map.
  bool largest_split_first = false;  // Maps are numbered by size, not in the input's order.
  int64_t min_splits = 0;            // If set, even a small input is cut into about this many.
  bool as_text = false;  // Also reads a file that is plainly not text, as --as-text does.
  // For a mapper so quick that starting a task costs as much as reading a few MiB. It does not hold
  // for compressed files or S3, which are slower.
  int64_t min_split_bytes = 0;
};

enum class Compression { kNone, kGzip, kZstd, kBzip2, kDeflate };

struct PartFormat {
  std::string prefix = {};  // Before the task's five digits; by default part-r- or part-m-.
  bool skip_empty = false;  // A task that writes nothing leaves no part.
  Compression compression = Compression::kNone;  // The default for --compress.
  std::string suffix = {};                       // Ends each name, before that of a compression.
};

// What an mr::Check demands. Each holds where no record failed.
enum class CheckRule {
  kAnyInJob,        // Some record of the job passes.
  kAnyInEachFile,   // Some record passes in each file.
  kMostInEachFile,  // No more records fail than pass, in each file.
};

// A stretch of an input file.
struct Piece {
  std::string file;
  int64_t offset = 0;
  int64_t length = 0;
};

// What an attempt knows of itself.
struct TaskInfo {
  std::string job_id;
  std::string job_name;
  std::string output;  // Where the job's output will appear.
  int index = 0;       // Among its round's maps, or among the job's reducers.
  int attempt = 0;     // From 0.
  int maps = 0;
  int reducers = 0;
  bool sampling = false;         // The mapper runs only so that PartitionByRange can see some keys.
  int64_t memory_bytes = 0;      // What the engine leaves to job code: see LeaveMemory.
  std::string scratch_dir = {};  // For temporary files. It is removed after the attempt.
};

}  // namespace mr
