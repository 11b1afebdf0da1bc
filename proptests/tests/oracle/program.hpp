#pragma once

// A small program that is interpreted, so that one binary can run any number of them. It is a list
// of steps for each thread, and the objects that those share.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <string>
#include <vector>

namespace tidypool::reality {

/// One thread, while it runs.
struct actor {
  /// Makes a value part of the program's outcome.
  void sees(std::uint64_t value) { seen = (seen ^ (seen >> 31) ^ value) * 0x9e3779b97f4a7c15 + 1; }

  std::byte* objects;
  std::uint64_t seen = 0;
  /// Its latest try at a lock or a signal has failed, so it skips what that would have guarded.
  bool is_barred = false;
  /// From one step to the next, as a register would.
  std::uint64_t kept = 0;
};

/// Where one of the program's objects is.
template <class T>
struct handle {
  T& in(const actor& self) const {
    return *std::launder(reinterpret_cast<T*>(self.objects + offset));
  }
  std::size_t offset;
};

struct step {
  std::string text;
  std::function<void(actor&)> act;
};

struct program {
  static constexpr std::size_t room = 1024;
  enum class home { statics, heap, stack };

  /// The first thread makes it before it starts the others, and destroys it once they have ended.
  template <class T, class... Arguments>
  handle<T> add(const Arguments&... arguments) {
    const handle<T> made{take_room(sizeof(T))};
    before.emplace_back([=](actor& self) { new (self.objects + made.offset) T{arguments...}; });
    after.emplace(after.begin(), [=](actor& self) { made.in(self).~T(); });
    return made;
  }

  /// Returns the outcome. Each thread calls `around(thread, step, self)` to take a step.
  using wrapper = std::function<void(std::size_t, const step&, actor&)>;
  std::uint64_t run(const wrapper& around) const;
  std::string text() const;

  std::vector<std::vector<step>> threads;
  std::vector<std::function<void(actor&)>> before, after;
  home objects = home::statics;
  /// By construction. If false, it has one flaw, which may or may not come to a race.
  bool is_race_free = true;
  bool asks_the_kernel = false;

 private:
  std::size_t take_room(std::size_t size);
  std::size_t used_ = 0;
};

/// The same seed gives the same program, in every build.
program generate(std::uint64_t seed);

}  // namespace tidypool::reality
