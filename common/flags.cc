#include "common/flags.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "common/text/text.h"
#include "common/text/units.h"
#include "common/version.h"

namespace millrace {
namespace {

template <class T, class Parser>
Flags::Reader ReadInto(T& target, Parser parse) {
  return [&target, parse](const std::string& value) -> absl::Status {
    ASSIGN_OR_RETURN(target, parse(value));
    return absl::OkStatus();
  };
}

// One column of names and values, and one of help with the default and the variable.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(30); }

  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_positional() || option->get_expected_max() == 0) return "";
    return " " + option->get_type_name() + (option->get_expected_max() > 1 ? "..." : "");
  }

  std::string make_option_usage(const CLI::Option* option) const override {
    const std::string name = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
    return option->get_required() ? name : "[" + name + "]";
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    std::string text = option->get_description();
    if (!option->get_default_str().empty()) text += " (default: " + option->get_default_str() + ")";
    if (!option->get_envname().empty()) text += " [" + option->get_envname() + "]";
    if (option->get_required() && !option->get_positional()) text += " (required)";
    return text;
  }
};

}  // namespace

Flag Flag::Required() { return Flag(option_->required()); }
Flag Flag::Hidden() { return Flag(option_->group("")); }
Flag Flag::Env(const std::string& variable) { return Flag(option_->envname(variable)); }
Flag Flag::Default(const std::string& text) { return Flag(option_->default_str(text)); }
Flag Flag::Repeatable() { return Flag(option_->take_all()); }
bool Flag::given() const { return option_->count() > 0; }

Flag Flag::TakesMany() {
  // With no bound, CLI11 would take the glob `[a,b]` for a list of its own.
  constexpr int kMostValues = 1 << 24;
  return Flag(option_->expected(1, kMostValues)->take_all());
}

Flags::Flags(const std::string& program, const std::string& description)
    : app_(std::make_unique<CLI::App>(description, program)) {
  app_->formatter(std::make_shared<HelpFormatter>());
  app_->allow_extras();  // Parse refuses them, in the order typed.
  app_->set_help_flag("-h,--help", "Show this help");
  app_->set_version_flag("--version", fmt::format("Millrace {}", Version()), "Show the version");
}

Flags::~Flags() = default;

Flag Flags::Add(const std::string& name, const std::string& value_name, Reader read,
                const std::string& help) {
  const CLI::callback_t read_each = [name, read = std::move(read)](const CLI::results_t& values) {
    for (const std::string& value : values) {
      const absl::Status status = read(value);
      if (!status.ok()) throw CLI::ValidationError(name, Message(status));
    }
    return true;
  };
  return Flag(app_->add_option(name, read_each, help)->type_name(value_name));
}

// CLI11 takes the first word. It could take them all only by reading `[a,b]` as a list.
Flag Flags::AddRest(const std::string& name, Reader read, const std::string& help) {
  read_rest_ = read;
  return Add(name, "", std::move(read), help).TakesMany();
}

Flag Flags::AddSwitch(const std::string& name, bool& target, const std::string& help) {
  return AddSwitch(name, [&target] { target = true; }, help);
}

Flag Flags::AddSwitch(const std::string& name, std::function<void()> turn_on,
                      const std::string& help) {
  return Flag(app_->add_flag_callback(name, std::move(turn_on), help));
}

Flag Flags::AddText(const std::string& name, const std::string& value_name, std::string& target,
                    const std::string& help) {
  const auto parse = [](const std::string& value) -> absl::StatusOr<std::string> {
    if (value.empty()) return absl::InvalidArgumentError("the value is empty");
    return value;
  };
  return Add(name, value_name, ReadInto(target, parse), help).Default(target);
}

Flag Flags::AddNumber(const std::string& name, uint32_t& target, uint32_t least, uint32_t most,
                      const std::string& help) {
  const auto parse = [=](const std::string& value) { return ParseNumber(value, least, most); };
  return Add(name, "N", ReadInto(target, parse), help)
      .Default(target == 0 ? "" : std::to_string(target));
}

Flag Flags::AddSize(const std::string& name, uint64_t& target, const std::string& help) {
  return Add(name, "SIZE", ReadInto(target, ParseSize), help)
      .Default(target == 0 ? "" : FormatSize(target));
}

Flag Flags::AddDuration(const std::string& name, std::chrono::milliseconds& target,
                        const std::string& help) {
  return Add(name, "DURATION", ReadInto(target, ParseDuration), help)
      .Default(target.count() == 0 ? "" : FormatDuration(target));
}

Flag Flags::AddAddress(const std::string& name, Address& target, const std::string& help) {
  return Add(name, "HOST:PORT", ReadInto(target, ParseAddress), help)
      .Default(target.host.empty() ? "" : target.ToString());
}

std::optional<int> Flags::ValuesOf(const std::string& name) const {
  const CLI::Option* const option =
      name.starts_with('-') ? app_->get_option_no_throw(name) : nullptr;
  return option == nullptr ? std::nullopt : std::optional(option->get_expected_max());
}

std::optional<int> Flags::Parse(int argc, const char* const* argv) {
  return Parse(std::vector<std::string>(argv + 1, argv + argc));
}

std::optional<int> Flags::Parse(const std::vector<std::string>& arguments) {
  std::string complaint;
  try {
    app_->parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    return app_->exit(request, std::cout << std::unitbuf);
  } catch (const CLI::ParseError& error) {
    complaint = error.what();
  }
  // A mistyped flag is the likely cause of any other complaint.
  bool has_options = true;
  for (const std::string& extra : app_->remaining()) {
    if (extra == "--" && std::exchange(has_options, false)) continue;
    const bool is_plain = !has_options || extra == "-" || !extra.starts_with('-');
    if (is_plain && read_rest_ && read_rest_(extra).ok()) continue;
    complaint = fmt::format("unexpected argument '{}'", extra);
    break;
  }
  if (complaint.empty()) return std::nullopt;
  std::cerr << fmt::format("{0}: {1} (see {0} --help)\n", app_->get_name(), Printable(complaint));
  return kUsageExitStatus;
}

absl::StatusOr<uint64_t> ParseNumber(std::string_view text, uint64_t least, uint64_t most) {
  const auto number = ParseDecimal<uint64_t>(Trimmed(text));
  if (number && *number >= least && *number <= most) return *number;
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
}

}  // namespace millrace
