#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "proptests/base/jsonl/input_error.hpp"
#include "proptests/base/result.hpp"

namespace tidypool::command {

/// Thrown by a subcommand for wrong usage or unreadable input: exit code 2.
using jsonl::input_error;

enum exit_code {
  exit_pass = 0,
  exit_fail = 1,
  exit_bad_input = 2,
  exit_undecided = 3,
  exit_skipped = 77
};

enum class file_format { junit, page, json_lines };

struct output_file {
  std::string path;
  file_format format;
  std::string content;
};

/// One of a subcommand's own arguments. What `target` holds beforehand is the default.
struct argument {
  /// "--name" for an option (a flag if the target is a bool), "NAME" for a positional argument.
  std::string name;
  std::variant<bool*, std::uint64_t*, double*, std::string*, std::vector<std::string>*> target;
  std::string help;
  /// Stands for the value in the help, as in `--html OUT`.
  std::string placeholder{};
  bool required = false;
  std::vector<std::string> choices{};
  /// The smallest whole number allowed.
  std::uint64_t least = 0;
  /// It names files to read, which no output may therefore name.
  bool is_input = false;
  /// It names a file to write.
  std::optional<file_format> writes{};
};

/// An option that names a file to write.
argument output_option(std::string name, file_format, std::string& path, std::string help);

/// What the frame parses for every subcommand.
struct shared_options {
  std::uint64_t seed = 1;
  std::vector<std::string> ignore;  // Known promise names.
  std::vector<std::string> driver;  // All that follows "--".
  std::set<std::string> given;      // The options that the command line has, as in "--seed".
};

/// What was found about one executor, file or test.
struct account {
  /// Gives the exit code, and the verdicts in `--json` and `--junit`.
  reports::result found;
  /// The same for a reader. No code looks inside it.
  std::string text{};
  /// What was checked, where that can differ. It tells JUnit cases apart.
  std::string subject{};
  double seconds = 0;
  /// If set, why this counts as neither a pass nor a failure.
  std::string skipped{};
  bool is_bad_input = false;
};

/// For a run that could not be made or did not end.
account no_verdict(reports::reason, const std::string& why);

struct outcome : account {
  /// Further fields for `--json`.
  nlohmann::json fields = nlohmann::json::object();
  /// If there were several files. Bad input in one makes the exit code 2.
  std::vector<account> parts{};
  /// If it was a suite.
  std::vector<account> tests{};
  /// The frame writes them once it has printed the report.
  std::vector<output_file> files{};
};

/// The frame prints the outcome, so `run` writes nothing to standard output.
class subcommand {
 public:
  virtual ~subcommand() = default;
  virtual std::vector<argument> arguments() { return {}; }
  virtual outcome run(const shared_options&) = 0;
};

struct description {
  std::string name;
  std::string summary;
  std::string example;        // Shown by --help; may have several lines.
  bool seeded = false;        // Takes --seed. Its text must say which seed it used.
  bool takes_driver = false;  // Takes "-- DRIVER...".
  bool judges = true;         // Has a verdict to print, and so takes --json, --junit and --ignore.
  bool runs_any_program = false;  // What follows "--" is no driver, and makes no promises.
  bool has_schedules = false;     // --ignore also takes the scheduler's own failures.
};

struct entry {
  description about;
  std::unique_ptr<subcommand> action;
};

/// Every subcommand that is linked in.
std::vector<entry>& registry();

/// One of these at namespace scope adds a subcommand.
template <class Subcommand>
struct registration {
  explicit registration(description about) {
    registry().push_back({std::move(about), std::make_unique<Subcommand>()});
  }
};

/// Saves a failure, and gives the report's line on how to run it again, with the words of `again`
/// and then the driver's. If it cannot save, the line says that.
std::string save_failure(const std::string& path, std::string_view content,
                         std::vector<std::string> again, const shared_options&);

/// Replaces a file's content, or throws an `input_error` that says why it could not.
void write_file(const std::string& path, std::string_view content);

/// The same, but it also refuses to replace a file of another format, which the run may have made.
void write_output(const output_file&);

}  // namespace tidypool::command
