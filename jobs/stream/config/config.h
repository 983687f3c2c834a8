// What a Streaming job is to do, read from its properties.
#pragma once

#include <mr/columns.h>
#include <mr/formats.h>

#include <optional>
#include <string>
#include <vector>

#include "jobs/stream/config/properties.h"
#include "jobs/stream/keys/key_order.h"
#include "jobs/stream/rows.h"

namespace millrace::stream {

// A mapper, combiner or reducer.
struct Role {
  bool is_command() const { return !command.empty(); }

  std::string name;     // "mapper", for messages.
  std::string command;  // As typed. With none, rows pass unchanged.
  Join input;
  Cut output;
};

struct Config {
  // Throws BadSetting.
  explicit Config(Properties given);

  Properties properties;
  std::vector<std::string> warnings;

  mr::InputFormat input;
  // With --csv, each mapper reads the header and then whole records.
  std::optional<mr::RowOptions> csv;
  std::optional<Cut> key_value_input;  // Without it, a line's key is its offset.

  Role mapper;
  Role combiner;
  Role reducer;
  bool aggregate = false;
  bool exit_status_matters = true;
  size_t max_exported_bytes = 0;  // Of a property's value, in a command's environment.

  int reducers = 1;
  KeyFields order;  // With no specs, keys order by their bytes.
  Partitioner partitioner;
  bool total_order = false;

  mr::PartFormat parts;
  Join output;

 private:
  void ReadInput();
  void ReadCsv();
  void ReadRoles();
  void ReadCombiner();
  void ReadOrder();
  void ReadPartitioner();
  void ReadOutput();
  KeyFields ReadKeyFields(const std::string& name);
  bool KeysAreOffsets() const { return !mapper.is_command() && !key_value_input; }
};

}  // namespace millrace::stream
