#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "proptests/scheduler/runtime/run_log.hpp"
#include "proptests/scheduler/trace/symbols.hpp"

namespace tidypool::scheduler {

/// A trace with its names and places filled in.
class trace_view {
 public:
  struct line {
    line_kind kind;
    unsigned thread;
    std::string text;
    /// The user's frames, innermost first.
    std::vector<frame> stack{};

    std::string place() const { return stack.empty() ? "" : stack.front().place(); }
  };

  /// For `unnamed`, see `job`.
  trace_view(std::string_view trace, const std::string& unnamed);

  std::string name_of(unsigned thread) const;
  /// The text, with each mention of a thread or an object replaced by its name.
  std::string with_names(std::string_view) const;

  /// Equal for failures that happen in the same places.
  std::string where() const;

  std::vector<line> steps;
  /// Where the failure happened, and then what each blocked thread waits for.
  std::vector<line> ending;
  /// Whole sentences.
  std::vector<std::string> remarks;
  /// Objects that have only a number, and where each was first used.
  std::vector<line> numbered;
  /// How to get better places, if they are wanting.
  std::string advice;

 private:
  void name_threads(const std::string& unnamed);
  void name_object(const line& declared, bool direct);

  std::map<std::size_t, users_stack> stacks_;
  std::map<unsigned, std::string> threads_;
  std::map<std::string, std::string, std::less<>> objects_;
  std::map<std::string, unsigned> namesakes_;
  std::map<std::tuple<std::string, std::string, unsigned>, std::string> spellings_;
};

/// The steps that a reader needs, in about `most_rows`. An undisturbed call folds to a line, and
/// what is far from a cause or a switch to a count.
std::vector<trace_view::line> folded(const std::vector<trace_view::line>&, std::size_t most_rows);

}  // namespace tidypool::scheduler
