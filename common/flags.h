// Command lines, through CLI11, whose headers are costly enough to be compiled only in flags.cc.
//
//   Flags flags("mr-worker", "Runs tasks for a master.");
//   flags.AddAddress("--master", master, "Where the master listens").Env("MR_MASTER");
//   if (const std::optional<int> exit_status = flags.Parse(argc, argv)) return *exit_status;
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/rpc/address.h"
#include "common/status.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace millrace {

inline constexpr int kUsageExitStatus = 2;

// Refines a flag that was just added. Valid as long as its Flags.
class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag Required();
  Flag Hidden();
  Flag Env(const std::string& variable);  // Stands in for the flag when that is absent.
  Flag Default(const std::string& text);  // Only what --help shows.
  Flag Repeatable();                      // -D a -D b
  Flag TakesMany();                       // --input a b, and repeatable too.
  bool given() const;                     // After Parse.

 private:
  CLI::Option* option_;
};

// A name without dashes is a positional argument. Targets must last until Parse, which leaves
// those of absent flags alone; --help shows their present values, unless empty or 0, as defaults.
class Flags {
 public:
  using Reader = std::function<absl::Status(const std::string& value)>;

  // --help and --version come with it.
  Flags(const std::string& program, const std::string& description);
  ~Flags();

  Flag Add(const std::string& name, const std::string& value_name, Reader read,
           const std::string& help);
  // The plain words that no other positional argument takes. Add it after those.
  Flag AddRest(const std::string& name, Reader read, const std::string& help);
  Flag AddSwitch(const std::string& name, bool& target, const std::string& help);
  Flag AddSwitch(const std::string& name, std::function<void()> turn_on, const std::string& help);
  Flag AddText(const std::string& name, const std::string& value_name, std::string& target,
               const std::string& help);
  Flag AddNumber(const std::string& name, uint32_t& target, uint32_t least, uint32_t most,
                 const std::string& help);
  Flag AddSize(const std::string& name, uint64_t& target, const std::string& help);
  Flag AddDuration(const std::string& name, std::chrono::milliseconds& target,
                   const std::string& help);
  Flag AddAddress(const std::string& name, Address& target, const std::string& help);

  // How many words follow the flag `name` at most: 0 for a switch. Nothing if there is no such
  // flag.
  std::optional<int> ValuesOf(const std::string& name) const;

  // Nothing if the program should go on. Otherwise its exit status: 0 once the help or the version
  // is printed, or kUsageExitStatus once a line on standard error has said what is wrong.
  std::optional<int> Parse(int argc, const char* const* argv);
  std::optional<int> Parse(const std::vector<std::string>& arguments);  // Without the program.

 private:
  std::unique_ptr<CLI::App> app_;
  Reader read_rest_;
};

// For a Reader of numbers.
absl::StatusOr<uint64_t> ParseNumber(std::string_view text, uint64_t least, uint64_t most);

}  // namespace millrace
