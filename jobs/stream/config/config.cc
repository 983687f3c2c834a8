#include "jobs/stream/config/config.h"

#include <strings.h>

#include "common/limits.h"
#include "jobs/lib/option_text.h"
#include "jobs/stream/command/child.h"
#include "jobs/stream/config/unsupported.h"

namespace millrace::stream {
namespace {

constexpr char kInputFormat[] = "mapred.input.format.class";
constexpr char kPartitioner[] = "mapred.partitioner.class";
constexpr char kComparator[] = "mapreduce.job.output.key.comparator.class";
constexpr char kComparatorOptions[] = "mapreduce.partition.keycomparator.options";
constexpr char kPartitionerOptions[] = "mapreduce.partition.keypartitioner.options";
constexpr char kPartitionFields[] = "num.key.fields.for.partition";
constexpr char kTotalOrder[] = "millrace.total.order";

// Linux refuses an environment variable of more than 128 KiB, counting its name.
constexpr int64_t kMaxVariableBytes = 120 * kKiB;

bool IsKeyOnly(const Properties& properties, const std::string& name) {
  return properties.Choice(name, {"text", "keyonlytext"}) == "keyonlytext";
}

// `side` is "map" or "reduce", whose properties the role follows.
Role ReadRole(const Properties& properties, const std::string& name, const std::string& side) {
  Role role;
  role.name = name;
  role.command = properties.Text(std::string(kArgumentPrefix) + name);
  if (role.is_command() && SplitWords(role.command).empty()) {
    throw BadSetting("-", name, " '", role.command, "' names no program");
  }
  const std::string stream = "stream." + side;
  role.input.separator = properties.Text(stream + ".input.field.separator", "\t");
  role.input.with_value = !IsKeyOnly(properties, stream + ".input");
  role.output.separator = properties.Text(stream + ".output.field.separator", "\t");
  role.output.key_fields =
      properties.Number("stream.num." + side + ".output.key.fields", 1, 0, INT32_MAX);
  role.output.key_only = IsKeyOnly(properties, stream + ".output") && role.is_command();
  return role;
}

mr::Compression ReadCompression(const Properties& properties) {
  if (!properties.Flag("mapreduce.output.fileoutputformat.compress", false)) {
    return mr::Compression::kNone;
  }
  const auto codec = properties.Choice(
      "mapreduce.output.fileoutputformat.compress.codec",
      {"GzipCodec", "BZip2Codec", "ZStandardCodec", "DefaultCodec", "DeflateCodec"});
  if (codec == "GzipCodec") return mr::Compression::kGzip;
  if (codec == "BZip2Codec") return mr::Compression::kBzip2;
  if (codec == "ZStandardCodec") return mr::Compression::kZstd;
  return mr::Compression::kDeflate;
}

}  // namespace

Config::Config(Properties given) : properties(std::move(given)) {
  RefuseUnsupported(properties);
  reducers = static_cast<int>(properties.Number("mapreduce.job.reduces", 1, 0, kMaxReducers));
  ReadRoles();
  ReadInput();
  ReadCsv();
  ReadCombiner();
  ReadOrder();
  ReadPartitioner();
  ReadOutput();
}

void Config::ReadRoles() {
  mapper = ReadRole(properties, "mapper", "map");
  reducer = ReadRole(properties, "reducer", "reduce");
  aggregate = reducers > 0 && strcasecmp(reducer.command.c_str(), "aggregate") == 0;
  if (reducers == 0 || aggregate) reducer.command.clear();

  exit_status_matters = properties.Flag("stream.non.zero.exit.is.failure", true);
  const int64_t limit = properties.Number("stream.jobconf.truncate.limit", -1, -1, INT32_MAX);
  max_exported_bytes =
      static_cast<size_t>(limit < 0 ? kMaxVariableBytes : std::min(limit, kMaxVariableBytes));
}

void Config::ReadInput() {
  input.as_hadoop = input.one_file_per_split = input.largest_split_first = true;
  input.delimiter = properties.Text("textinputformat.record.delimiter");

  const std::string_view format =
      properties
          .Choice(kInputFormat, {"TextInputFormat", "KeyValueTextInputFormat", "NLineInputFormat"})
          .value_or("TextInputFormat");
  if (format == "NLineInputFormat") {
    input.lines_per_split =
        properties.Number("mapreduce.input.lineinputformat.linespermap", 1, 1, INT32_MAX);
  } else if (const int64_t maps = properties.Number("mapreduce.job.maps", 1, 0, kMaxSplits);
             maps > 1) {
    input.min_splits = maps;
  }
  if (format == "KeyValueTextInputFormat") {
    const std::string name = "mapreduce.input.keyvaluelinerecordreader.key.value.separator";
    const std::string separator = properties.Text(name, "\t");
    if ((separator[0] & 0x80) != 0) properties.Refuse(name, "want one ASCII character");
    if (separator.size() > 1) {
      warnings.push_back(properties.AsTyped(name) + ": only its first character counts");
    }
    key_value_input = Cut{.separator = separator.substr(0, 1)};
  }
  mapper.input.with_key = !mapper.input.with_value || !properties.Flag("stream.map.input.ignoreKey",
                                                                       format == "TextInputFormat");

  const auto key_class =
      properties.Choice("mapreduce.map.output.key.class", {"Text", "LongWritable"});
  if (KeysAreOffsets() && (aggregate || (reducer.is_command() && key_class != "LongWritable"))) {
    throw BadSetting("with no -mapper command the keys are byte offsets, which Hadoop gives to no ",
                     "-reducer either; use -mapper cat");
  }
}

void Config::ReadCsv() {
  const std::string argument = std::string(kArgumentPrefix) + "csv";
  if (!properties.Has(argument)) return;
  if (!mapper.is_command() || mapper.input.with_key || key_value_input ||
      input.lines_per_split != 0 || !input.delimiter.empty()) {
    throw BadSetting("--csv needs a -mapper command that reads plain lines, so it cannot go with ",
                     "-inputformat, a record delimiter or keys");
  }
  input.as_hadoop = false;
  csv = {.separator = properties.Text(argument),
         .quotes = properties.Flag(std::string(kArgumentPrefix) + "quotes", true),
         .ragged = true,
         .header = true};
}

// Hadoop cuts a combiner's lines as a reducer's, which shortens keys of several fields while the
// rows keep their place. Here they are placed afresh, so the key must be kept whole.
void Config::ReadCombiner() {
  combiner = ReadRole(properties, "combiner", "reduce");
  if (reducers == 0 || aggregate) combiner.command.clear();
  if (combiner.is_command() && KeysAreOffsets()) {
    throw BadSetting("with no -mapper command the keys are byte offsets, and there is nothing for ",
                     "-combiner to combine; use -mapper cat");
  }
  if (mapper.is_command() && !properties.Has("stream.num.reduce.output.key.fields") &&
      mapper.output.separator == combiner.input.separator &&
      mapper.output.separator == combiner.output.separator) {
    combiner.output.key_fields = mapper.output.key_fields;
  }
}

KeyFields Config::ReadKeyFields(const std::string& name) {
  KeyFields fields;
  try {
    fields = KeyFields::Parse(properties.Text(name),
                              properties.Text("mapreduce.map.output.key.field.separator", "\t"));
  } catch (const BadSetting& error) {
    properties.Refuse(name, error.what());
  }
  for (const std::string& word : fields.ignored) {
    warnings.push_back(properties.AsTyped(name).append(": '").append(word).append(
        "' does nothing, as in Hadoop, which knows only -k, -n, -r and -nr"));
  }
  return fields;
}

void Config::ReadOrder() {
  const auto comparator =
      properties.Choice(kComparator, {"KeyFieldBasedComparator", "Text$Comparator"});
  if (comparator == "KeyFieldBasedComparator") {
    order = ReadKeyFields(kComparatorOptions);
  } else if (properties.Has(kComparatorOptions)) {
    warnings.push_back(properties.AsTyped(kComparatorOptions) +
                       " does nothing, as in Hadoop, unless " + kComparator +
                       " is KeyFieldBasedComparator");
  }
  if (order.specs.empty() && KeysAreOffsets()) order.specs.push_back({.numeric = true});
}

void Config::ReadPartitioner() {
  if (properties.Text(kPartitioner).ends_with("TotalOrderPartitioner")) {
    properties.Refuse(kPartitioner, "not supported; use -D millrace.total.order=true instead");
  }
  const auto chosen =
      properties.Choice(kPartitioner, {"HashPartitioner", "KeyFieldBasedPartitioner"});
  total_order = properties.Flag(kTotalOrder, false);
  if (total_order && chosen) properties.Refuse(kTotalOrder, "it cannot go with -partitioner");
  if (total_order && reducers == 0) properties.Refuse(kTotalOrder, "it needs at least one reducer");

  if (chosen != "KeyFieldBasedPartitioner") {
    partitioner.kind = KeysAreOffsets() ? Partitioner::kOffset : Partitioner::kText;
    for (const std::string name : {kPartitionerOptions, kPartitionFields}) {
      if (!properties.Has(name)) continue;
      warnings.push_back(properties.AsTyped(name) +
                         " does nothing, as in Hadoop, unless -partitioner is " +
                         "KeyFieldBasedPartitioner");
    }
    return;
  }
  partitioner.kind = Partitioner::kKeyFields;
  partitioner.fields = ReadKeyFields(kPartitionerOptions);
  if (properties.Has(kPartitionFields)) {
    const auto count = static_cast<size_t>(properties.Number(kPartitionFields, 0, 0, INT32_MAX));
    partitioner.fields.specs.assign(count == 0 ? 0 : 1, {.end_field = count});
  }
}

void Config::ReadOutput() {
  properties.Choice("mapred.output.format.class", {"TextOutputFormat"});
  parts.prefix = "part-";
  parts.skip_empty = properties.Flag(std::string(kArgumentPrefix) + "lazyOutput", false);
  parts.compression = ReadCompression(properties);
  output.separator = properties.Text("mapreduce.output.textoutputformat.separator", "\t");
  output.with_value = aggregate || !(reducer.is_command() ? reducer : mapper).output.key_only;
}

}  // namespace millrace::stream
