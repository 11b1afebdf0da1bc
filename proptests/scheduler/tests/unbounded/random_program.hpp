#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tidypool::scheduler {

/// Two to four threads, whose deeds are drawn from every primitive and every kind of choice.
class drawn_program {
 public:
  struct recipe {
    /// About how many ways there are to interleave its steps, at most.
    double most_interleavings;
    /// Leaves out what an allowance would limit, and what depends on every other step.
    bool is_plain = false;
    /// One kind of deed shares a variable, and does not tell the scheduler.
    bool hides_a_dependence = false;
  };

  drawn_program(std::uint64_t seed, const recipe&);

  /// Gives a hash of all that the threads saw.
  std::uint64_t operator()() const;
  std::string text() const;

  /// The body does not join the others, and what it has seen is all that counts.
  bool leaves_threads = false;

 private:
  struct deed {
    std::size_t word;
    unsigned cell;
  };

  double interleavings() const;

  std::vector<std::vector<deed>> scripts_;
  bool hides_a_dependence_;
};

}  // namespace tidypool::scheduler
