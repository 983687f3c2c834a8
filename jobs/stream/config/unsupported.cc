#include "jobs/stream/config/unsupported.h"

#include <strings.h>

#include "jobs/stream/keys/java_text.h"

namespace millrace::stream {
namespace {

struct Unsupported {
  const char* name;
  const char* harmless;  // The value that changes nothing, if there is one.
  const char* remedy;
};

constexpr char kNoJava[] = "Java classes cannot run here; give -mapper and -reducer commands";
constexpr char kTextOnly[] = "commands read and print lines of text";
constexpr char kUseFiles[] = "ship files with -files or -archives";
constexpr char kNoSkipping[] = "every task must succeed; let the command skip what it cannot read";

constexpr Unsupported kUnsupported[] = {
    {"mapred.mapper.class", "org.apache.hadoop.mapred.lib.IdentityMapper", kNoJava},
    {"mapred.reducer.class", "org.apache.hadoop.mapred.lib.IdentityReducer", kNoJava},
    {"mapred.combiner.class", "", kNoJava},
    {"mapred.map.runner.class", "", kNoJava},
    {"mapred.mapper.new-api", "false", kNoJava},
    {"mapred.reducer.new-api", "false", kNoJava},
    {"mapreduce.job.map.class", "", kNoJava},
    {"mapreduce.job.combine.class", "", kNoJava},
    {"mapreduce.job.reduce.class", "", kNoJava},
    {"mapreduce.job.inputformat.class", "", "use -inputformat"},
    {"mapreduce.job.outputformat.class", "", "the output is always text"},
    {"mapreduce.job.partitioner.class", "", "use -partitioner"},
    {"mapred.output.committer.class", "", "the output appears whole, or not at all"},
    {"mapreduce.fileoutputcommitter.marksuccessfuljobs", "true", "_SUCCESS is always written"},
    {"mapreduce.job.output.group.comparator.class", "", "the reducer command finds its own groups"},
    {"mapreduce.job.combiner.group.comparator.class", "", "the combiner finds its own groups"},
    {"mapreduce.input.pathFilter.class", "", "choose the files with a glob in -input"},
    {"mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", "false",
     "choose the files with a glob in -input"},
    {"mapreduce.input.linerecordreader.line.maxlength", "2147483647",
     "let the mapper drop long lines"},
    {"mapreduce.map.failures.maxpercent", "0", kNoSkipping},
    {"mapreduce.reduce.failures.maxpercent", "0", kNoSkipping},
    {"mapreduce.map.skip.maxrecords", "0", kNoSkipping},
    {"mapreduce.reduce.skip.maxgroups", "0", kNoSkipping},
    {"mapreduce.job.cache.files", "", kUseFiles},
    {"mapreduce.job.cache.archives", "", kUseFiles},
    {"tmpfiles", "", kUseFiles},
    {"tmparchives", "", kUseFiles},
    {"stream.io.identifier.resolver.class", "", kTextOnly},
    {"stream.recordreader.class", "", "set textinputformat.record.delimiter instead"},
};

constexpr std::string_view kOwnProperties[] = {"millrace.total.order", "millrace.buffer.bytes"};

}  // namespace

void RefuseUnsupported(const Properties& properties) {
  for (const auto& [name, harmless, remedy] : kUnsupported) {
    const std::string value(Trimmed(properties.Text(name)));
    if (!value.empty() && strcasecmp(value.c_str(), harmless) != 0) {
      properties.Refuse(name, std::string("not supported; ") + remedy);
    }
  }
  for (const auto& [name, value] : properties.all()) {
    bool known = !name.starts_with("millrace.") || name.starts_with(kArgumentPrefix);
    for (const std::string_view own : kOwnProperties) known |= name == own;
    if (!known) properties.Refuse(name, "no such property; there is millrace.total.order");
  }
}

}  // namespace millrace::stream
