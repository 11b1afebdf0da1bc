// What threads do besides. A checker that takes any of it for an ordering hides the program's race.

#include <memory>
#include <mutex>

#include "proptests/tests/oracle/vocabulary.hpp"

namespace tidypool::reality {
namespace {

aside_source on_shared_atomics(draft& code) {
  const any_atomic both[] = {{code, "x"}, {code, "y"}};
  code.after.emplace(code.after.begin(), [=](actor& self) {
    for (const any_atomic& one : both)
      self.sees(one.operate(self, any_atomic::load, __ATOMIC_RELAXED));
  });
  return [=, &code]() -> std::vector<step> {
    using enum any_atomic::operation;
    const any_atomic one = code.among(both);
    const auto draw = [&](any_atomic::operation does, std::uint64_t value, bool adds_kept) {
      const int middle = does == load    ? __ATOMIC_ACQUIRE
                         : does == store ? __ATOMIC_RELEASE
                                         : __ATOMIC_ACQ_REL;
      const int order = code.among({__ATOMIC_RELAXED, middle, __ATOMIC_SEQ_CST});
      return step{one.describe(does, order), [=](actor& self) {
                    self.kept = one.operate(self, does, order, value + (adds_kept ? self.kept : 0));
                    self.sees(self.kept);
                  }};
    };
    if (code.one_in(3)) return {draw(load, 0, false), draw(store, 1, true)};
    const auto does = code.among({load, load, store, exchange, add, exchange_if});
    return {draw(does, 1 + code.below(3), false)};
  };
}

aside_source on_own_atomics(draft& code) {
  return [&code]() -> std::vector<step> {
    const any_atomic own(code, "an atomic of its own");
    const auto load = [=](actor& self) { own.operate(self, any_atomic::load, __ATOMIC_SEQ_CST); };
    return {{own.describe(any_atomic::load, __ATOMIC_SEQ_CST), load}};
  };
}

aside_source on_own_objects(draft& code) {
  return [&code]() -> std::vector<step> {
    if (code.one_in(2))
      return {{"drops a shared_ptr", [](actor&) { std::make_shared<int>().reset(); }}};
    const auto own = code.add<std::mutex>();
    return {{"takes a mutex of its own",
             [=](actor& self) { const std::lock_guard held(own.in(self)); }}};
  };
}

aside_source on_own_descriptors(draft& code) {
  return [&code]() -> std::vector<step> {
    const auto kind = code.among({conduit::pipe, conduit::sockets, conduit::event});
    const auto own = code.add<conduit>(kind, true);
    const auto echo = [=](actor& self) { own.in(self).put(), own.in(self).take(); };
    return {{std::string("writes to and reads ") + conduit::names[kind] + " of its own", echo}};
  };
}

}  // namespace

// Those that ask the kernel do order threads, so they would hide a flaw.
aside_source draw_asides(draft& code) {
  code.asks_the_kernel = code.is_race_free && code.one_in(2);
  if (code.asks_the_kernel) {
    // Each of its schedules takes two processes.
    if (code.one_in(16) && code.threads.size() == 2) return on_a_fork(code);
    return code.among({on_signals, on_signals, on_timers, on_cancellation, on_a_file, on_a_socket})(
        code);
  }
  return code.among({on_shared_atomics, on_shared_atomics, on_own_atomics, on_own_objects,
                     on_own_descriptors})(code);
}

}  // namespace tidypool::reality
