#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proptests/pools/executor/executor.hpp"
#include "proptests/pools/lockstep/process_tree.hpp"

namespace tidypool::harness {

/// A program that answers lines with lines, in a `process_tree`. A write to one that has gone
/// raises SIGPIPE, which this process must survive.
class child_process {
 public:
  /// Runs the words as given, with no shell.
  explicit child_process(std::vector<std::string> words);

  /// Sends a line and returns the next one that is not blank. Throws a `breakdown` if the program
  /// cannot start, ends or stays silent.
  std::string ask(std::string_view line, seconds limit);

  /// Ends the program's input, and gives it some time to exit by itself.
  void finish(seconds limit);

  /// The end of what it has written to standard error.
  const std::string& last_words();

 private:
  class descriptor {
   public:
    descriptor() = default;
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() { reset(); }
    void reset(int number = -1);
    int get() const { return number_; }

   private:
    int number_ = -1;
  };

  static void connect(descriptor& reader, descriptor& writer);
  static bool receive(descriptor& from, std::string& into);
  bool exchange(seconds limit);
  std::optional<std::string> take_line();
  std::optional<std::string> how_it_ended();

  descriptor input_, output_, errors_;
  const std::string name_;
  std::optional<process_tree> tree_;
  std::string unsent_;
  std::string received_;
  std::size_t searched_ = 0;  // So much of `received_` has no newline.
  std::string last_words_;
};

}  // namespace tidypool::harness
