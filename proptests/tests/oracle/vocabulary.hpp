#pragma once

// What programs are made of. A program has one or two conflicts, each kept apart by an ordering,
// and asides in between. To add a call, write a function of one of these three
// kinds, and list it at the end of its file. A word may use any call that both a real process and
// the scheduler can make, and must not crash or hang even if the program has a flaw.

#include <unistd.h>

#include <random>

#include "proptests/tests/oracle/program.hpp"

namespace tidypool::reality {

/// A program while it is drawn.
struct draft : program {
  explicit draft(std::uint64_t seed) : dice(seed) {}

  std::size_t below(std::size_t count) { return dice() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class T, std::size_t Count>
  T among(const T (&values)[Count]) {
    return values[below(Count)];
  }

  std::mt19937_64 dice;
};

/// Two steps on one object, which race unless something orders them.
struct conflict {
  step first, second;
};

/// The steps that go around the two of a conflict, in their threads.
struct ordering {
  std::vector<step> before_first{}, after_first{}, before_second{}, after_second{};
  /// It only keeps them apart, as a lock does, so the second must not destroy the object.
  bool any_order = false;
  /// The second must only read.
  bool shares = false;
};

/// One that is `flawed` looks like the real thing, and may not order them.
ordering draw_ordering(draft&, bool flawed);
conflict draw_conflict(draft&, const ordering&);

/// Draws steps that neither wait for another thread nor race, for any thread at any point. The
/// asides of one source may share objects, and so have many outcomes.
using aside_source = std::function<std::vector<step>()>;
aside_source draw_asides(draft&);

// In kernel_words.cpp.
aside_source on_signals(draft&), on_timers(draft&), on_cancellation(draft&), on_a_file(draft&),
    on_a_socket(draft&), on_a_fork(draft&);

// Objects that words of several kinds use.

struct owned_descriptor {
  explicit owned_descriptor(int made = -1) : number(made) {}
  owned_descriptor(const owned_descriptor&) = delete;
  owned_descriptor& operator=(const owned_descriptor&) = delete;
  ~owned_descriptor() {
    if (number >= 0) close(number);
  }
  int number;
};

/// A pipe, a socket pair or an eventfd, which carries words of eight bytes.
struct conduit {
  enum kind { pipe, sockets, event };
  static constexpr const char* names[] = {"a pipe", "a socket pair", "an eventfd"};

  conduit(kind, bool blocks);
  void put(std::uint64_t word = 1) const;
  /// 0 if there is none.
  std::uint64_t take() const;

  owned_descriptor out, in;
};

/// An atomic of any size from 1 to 16 bytes.
class any_atomic {
 public:
  enum operation { load, store, exchange, add, exchange_if };

  any_atomic(draft&, std::string name);
  /// Values are counted from its initial one. Returns the one that it finds, or 0 for a store.
  std::uint64_t operate(const actor&, operation, int order, std::uint64_t value = 0) const;
  std::string describe(operation, int order) const;

 private:
  __extension__ using widest = unsigned __int128;
  template <class T>
  std::uint64_t operate_as(void* address, operation, int order, std::uint64_t value) const;

  std::string name_;
  std::size_t size_;
  std::uint64_t initial_;
  handle<widest> place_;
};

}  // namespace tidypool::reality
