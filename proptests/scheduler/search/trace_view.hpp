#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "proptests/report/timeline.hpp"
#include "proptests/scheduler/runtime/run_log.hpp"

namespace tidypool::scheduler {

/// A trace, made fit for a reader.
class trace_view {
 public:
  /// For `unnamed`, see `job`.
  trace_view(std::string_view trace, const std::string& unnamed);

  /// The text, with each mention of a thread replaced by its name.
  std::string with_names(std::string_view) const;

  /// A column a thread. Undisturbed calls fold to a line, and long turns lose their middle.
  std::string columns() const;

  /// What each blocked thread waits for, a line each.
  std::string blocked() const;

 private:
  struct line {
    line_kind kind;
    unsigned thread;
    std::string text;
  };

  std::string name_of(unsigned thread) const;
  std::vector<line> with_calls_folded() const;

  std::vector<line> lines_;
  std::vector<line> blocked_;
  std::map<unsigned, std::string> names_;
};

}  // namespace tidypool::scheduler
