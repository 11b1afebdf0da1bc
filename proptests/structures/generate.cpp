// Nothing is known of a call but its signature. So one that takes a value is likely to add an item,
// and one that takes none and has a result or a guard is likely to show or remove one.

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <tidypool/check/key.hpp>

#include "proptests/search/trail.hpp"
#include "proptests/structures/program.hpp"

namespace tidypool::structures {
namespace {

using kinds = std::vector<unsigned>;

kinds all_kinds(const any_structure& spec) {
  kinds all(spec.calls.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Those that pass the test, or all if none does.
kinds preferring(kinds from, const any_structure& spec, bool (*test)(const any_call&)) {
  const auto fails = [&](unsigned kind) { return !test(*spec.calls[kind]); };
  if (!std::ranges::all_of(from, fails)) std::erase_if(from, fails);
  return from;
}

bool adds(const any_call& kind) { return kind.takes_value; }
bool shows(const any_call& kind) {
  return !kind.takes_value && (kind.has_result || kind.has_guard);
}
bool may_fill(const any_call& kind) { return !shows(kind); }

class generator {
 public:
  generator(const any_structure& spec, std::uint64_t number)
      : spec_(spec), state_(search::scramble(number + 1)) {
    cast();
    std::iota(keys_.begin(), keys_.end(), 1);
    shuffle(keys_);
    hot_keys_ = 1 + below(3);
    wanders_ = chance(25);
  }

  program concurrent() && {
    if (threads_ > 1 && chance(8)) return crossing();
    fill();
    // Faults that need several calls of one kind are likelier in a contest of few kinds.
    kinds focus = usable_;
    shuffle(focus);
    if (chance(70)) focus.resize(std::min<std::size_t>(focus.size(), 2 + below(2)));
    phase_ = phase::contest;
    for (unsigned thread = 0; thread < threads_; ++thread) {
      kinds own = open_to(thread, focus);
      if (own.empty()) own = open_to(thread, usable_);
      if (chance(25)) own = {one_of(own)};
      for (unsigned left = 1 + below(6 - threads_); left > 0; --left) {
        add(one_of(own), hot_key(), thread);
      }
    }
    phase_ = phase::after;
    if (chance(90)) drain();
    return finish();
  }

  program sequential() && {
    fill();
    hot_keys_ += below(3);
    for (unsigned left = 2 + below(20); left > 0; --left) add(one_of(usable_), hot_key());
    drain();
    return finish();
  }

 private:
  unsigned below(std::size_t bound) { return search::scramble(++state_) % bound; }
  bool chance(unsigned percent) { return below(100) < percent; }
  unsigned one_of(const kinds& all) { return all[below(all.size())]; }
  unsigned hot_key() { return keys_[below(hot_keys_)]; }
  void shuffle(auto& all) {
    for (std::size_t size = all.size(); size > 1; --size)
      std::swap(all[size - 1], all[below(size)]);
  }

  /// Gives each role a thread. The calls of a role that is left without one are not used.
  void cast() {
    bool has_free_call = false;
    for (const auto& kind : spec_.calls) {
      has_free_call |= !kind->role;
      if (kind->role && !thread_of(*kind)) roles_.push_back(*kind->role);
    }
    shuffle(roles_);
    const unsigned cast = std::min<std::size_t>(roles_.size(), most_threads);
    threads_ = chance(55) ? 2 : chance(70) ? 3 : 4;
    if (chance(70)) threads_ = std::max(threads_, cast);
    if (!has_free_call) threads_ = std::min(threads_, cast);
    roles_.resize(std::min(threads_, cast));
    usable_ = all_kinds(spec_);
    std::erase_if(usable_, [&](unsigned kind) {
      return spec_.calls[kind]->role && !thread_of(*spec_.calls[kind]);
    });
  }

  std::optional<unsigned> thread_of(const any_call& kind) const {
    const auto found = kind.role ? std::ranges::find(roles_, *kind.role) : roles_.end();
    return found == roles_.end() ? std::nullopt : std::optional<unsigned>(found - roles_.begin());
  }

  kinds open_to(unsigned thread, kinds from) const {
    std::erase_if(from, [&](unsigned kind) {
      return thread_of(*spec_.calls[kind]).value_or(thread) != thread;
    });
    return from;
  }

  void add(unsigned kind, unsigned key, std::optional<unsigned> thread = {}) {
    if (!thread) thread = thread_of(*spec_.calls[kind]);
    if (!thread) thread = wanders_ ? below(threads_) : 0;
    made_.push_back({kind, *thread, spec_.calls[kind]->takes_key ? key : 0, phase_});
  }

  /// Structures grow and wrap at powers of two, so a long fill stops near one.
  unsigned fill_length() {
    if (chance(62)) return below(5);
    if (chance(25)) return 5 + below(8);
    constexpr std::array sizes{4U, 4U, 8U, 8U, 8U, 16U, 16U, 32U, 32U, 64U};
    return sizes[below(sizes.size())] - (chance(50) ? 0 : below(3));
  }

  /// Adds, and now and then removes and adds again, which moves the ends round and frees nodes.
  void fill() {
    const unsigned filler = one_of(
        chance(85) ? preferring(preferring(usable_, spec_, may_fill), spec_, adds) : usable_);
    const unsigned first_key = chance(50) ? 0 : hot_keys_;
    const auto repeat = [&](unsigned kind, unsigned count) {
      for (unsigned n = 0; n < count; ++n) add(kind, keys_[(first_key + n) % keys_.size()]);
    };
    const unsigned length = fill_length();
    repeat(filler, length);
    if (length > 0 && chance(35)) {
      const unsigned most = std::min(length, 32U), removed = chance(30) ? most : 1 + below(most);
      repeat(one_of(preferring(usable_, spec_, shows)), removed);
      repeat(filler, chance(40) ? removed : below(removed + 1));
    }
    if (chance(20)) add(one_of(usable_), hot_key());
  }

  /// Looks at each key, or asks for one item more than there can be.
  void drain() {
    const kinds showing = preferring(usable_, spec_, shows);
    const unsigned drainer = one_of(showing);
    for (unsigned left = below(3); left > 0; --left) add(one_of(showing), hot_key());
    const bool has_values = adds(*spec_.calls[preferring(usable_, spec_, adds).front()]);
    std::set<unsigned> used{hot_key()};
    int items = 0;
    for (const call& each : made_) {
      if (each.key != 0) used.insert(each.key);
      items += (has_values ? adds(*spec_.calls[each.kind]) : each.kind != drainer) ? 1 : 0;
      if (each.kind == drainer && each.phase == phase::before && items > 0) --items;
    }
    if (spec_.calls[drainer]->takes_key) {
      for (const unsigned key : used) add(drainer, key);
    } else {
      for (; items >= 0 && made_.size() < most_calls; --items) add(drainer, 0);
    }
  }

  /// Each of two threads changes what the other then looks at, which shows a store that comes late.
  program crossing() {
    const unsigned key = 1 + below(check::key::most - 1);
    phase_ = phase::contest;
    for (const unsigned thread : {0, 1}) {
      const kinds own = open_to(thread, usable_);
      add(one_of(preferring(own, spec_, may_fill)), key + thread, thread);
      add(one_of(preferring(own, spec_, shows)), key + 1 - thread, thread);
    }
    phase_ = phase::after;
    drain();
    return finish();
  }

  program finish() {
    tidy(made_);
    return std::move(made_);
  }

  const any_structure& spec_;
  std::uint64_t state_;
  unsigned threads_ = 0;
  std::vector<std::string_view> roles_;  // By thread.
  kinds usable_;
  std::array<unsigned, check::key::most> keys_{};
  unsigned hot_keys_ = 0;  // The contest uses this many of the first keys.
  bool wanders_ = false;   // Calls outside the contest are spread over the threads.
  phase phase_ = phase::before;
  program made_;
};

/// Each row of the `contest` gets a thread. Calls outside it go to the thread that has their role.
program around(const any_structure& spec, unsigned items, const std::vector<kinds>& contest) {
  const kinds all = all_kinds(spec);
  program p;
  const auto add = [&](unsigned kind, unsigned key, phase when, std::optional<unsigned> thread) {
    const std::optional<std::string>& role = spec.calls[kind]->role;
    const auto peer = std::ranges::find_if(
        p, [&](const call& other) { return role && spec.calls[other.kind]->role == role; });
    if (!thread && peer != p.end()) thread = peer->thread;
    if (!thread) thread = role ? std::ranges::max(p, {}, &call::thread).thread + 1 : 0;
    if (*thread < most_threads)
      p.push_back({kind, *thread, spec.calls[kind]->takes_key ? key : 0, when});
  };
  for (unsigned thread = 0; thread < contest.size(); ++thread) {
    for (const unsigned kind : contest[thread]) add(kind, 1, phase::contest, thread);
  }
  const unsigned filler = preferring(preferring(all, spec, may_fill), spec, adds).front();
  for (unsigned key = 1; key <= items; ++key) add(filler, key, phase::before, {});
  const kinds showing = preferring(all, spec, shows);
  for (const unsigned kind : showing) add(kind, 1, phase::after, {});
  for (unsigned n = 0; n < items + 2; ++n) add(showing.front(), n % 2 + 1, phase::after, {});
  tidy(p);
  return p;
}

}  // namespace

program concurrent_program(const any_structure& spec, std::uint64_t number) {
  return generator(spec, number).concurrent();
}

program sequential_program(const any_structure& spec, std::uint64_t number) {
  return generator(spec, number).sequential();
}

std::vector<program> small_programs(const any_structure& spec) {
  std::vector<program> all;
  const auto add = [&](unsigned items, const std::vector<kinds>& contest) {
    program p = around(spec, items, contest);
    if (suits(p, spec) && std::ranges::count(all, p) == 0) all.push_back(std::move(p));
  };
  const auto for_pairs = [&](const auto& with) {
    for (const unsigned one : all_kinds(spec)) {
      for (const unsigned other : all_kinds(spec)) with(one, other);
    }
  };
  add(2, {all_kinds(spec)});
  for (const unsigned items : {0, 1, 2}) {
    for_pairs([&](unsigned one, unsigned other) {
      if (one <= other) add(items, {{one}, {other}});
    });
  }
  for_pairs([&](unsigned one, unsigned other) { add(1, {{one}, {other, other}}); });
  for_pairs([&](unsigned one, unsigned other) {
    if (one != other && spec.calls[one]->has_guard) add(0, {{one}, {one}, {other, other}});
  });
  return all;
}

}  // namespace tidypool::structures
