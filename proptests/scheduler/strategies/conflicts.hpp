#pragma once

#include <array>
#include <bit>

#include "proptests/scheduler/runtime/intent.hpp"
#include "proptests/scheduler/strategies/dice.hpp"

namespace tidypool::scheduler {

/// Picks among events, not threads, so a hundred threads that do the same count as one. A census of
/// an earlier schedule lists the kinds of event on objects that threads share. One kind is held
/// back, in every thread, while anything else can run. The rest go in a random order, drawn again
/// for an event whenever its object changes (Yuan, Yang and Gu, CAV 2018).
class conflicts {
 public:
  void forget() { count_ = 0, slots_ = {}; }

  void note(const option& taken) {
    const event& done = *taken.next;
    if (done.object == 0) return;
    std::size_t slot = done.kind >> 55;
    while (slots_[slot] != 0 && kinds_[slots_[slot] - 1].kind != done.kind)
      slot = (slot + 1) % slots_.size();
    if (slots_[slot] == 0) {
      if (count_ == kinds_.size()) return;
      kinds_[count_] = {done.kind, done.object, 0};
      slots_[slot] = static_cast<std::uint8_t>(++count_);
    }
    kinds_[slots_[slot] - 1].threads |= std::uint64_t{1} << taken.thread % 64;
  }

  void see(const footprint& done) {
    for (const touch& one : done.touches) {
      if (one.changes()) ++version(one.what);
    }
  }

  void deal(dice& luck) {
    versions_ = {};
    order_ = luck.below(~std::uint64_t{0});
    held_ = turns_given_ = 0;
    patience_ = 64;
    waits_out_timers_ = luck.one_in(2);
    holds_exit_ = order_ % 2 == 0;
    // What many threads do is the least likely to be late in all of them by chance.
    const bool by_threads = !luck.one_in(3);
    const std::span all(kinds_.data(), count_);
    std::uint64_t total = 0;
    for (const census_entry& one : all) {
      const auto rivals = [&](const census_entry& other) {
        const std::uint64_t users = other.threads | one.threads;
        return other.object == one.object && (users & (users - 1)) != 0;
      };
      if (std::ranges::none_of(all, rivals)) continue;
      const unsigned weight = by_threads ? std::popcount(one.threads) : 1;
      total += weight;
      if (luck.below(total) < weight) held_ = one.kind;
    }
  }

  std::size_t pick(dice& luck, const decision& now) {
    const bool gives_way = now.polling && now.options[now.usual].thread != now.at.thread;
    if (gives_way) use_patience();
    // Spinners draw anew at each turn, and an event that drew badly would wait for ever longer.
    if (gives_way && ++turns_given_ % 64 == 0) order_ = mix(order_, 0);
    const option& usual = now.options[now.usual];
    if (usual.thread == now.at.thread && !now.polling && is_private(*usual.next)) return now.usual;
    std::size_t best = now.usual;
    std::uint64_t highest = 0;
    for (std::size_t index = 0; index < now.options.size(); ++index) {
      const option& one = now.options[index];
      if (one.how != move::run || (gives_way && one.thread == now.at.thread)) continue;
      const std::uint64_t drawn = mix(order_ + (std::uint64_t{one.thread} << 32) + one.ordinal,
                                      version(one.next->object)) >>
                                  1;
      const std::uint64_t priority = is_held(one) ? drawn : drawn | not_held;
      if (priority >= highest) highest = priority, best = index;
    }
    if (holds_exit_ && is_exit_on_offer(now)) use_patience();
    if (highest >= not_held) return best;
    if (gives_way && held_ != 0) return own_option(now).value_or(best);
    const auto timer =
        waits_out_timers_ ? luck.option_that(move::expire, now.options) : std::nullopt;
    if (timer) use_patience();
    return timer.value_or(best);
  }

 private:
  static constexpr std::uint64_t not_held = std::uint64_t{1} << 63;

  struct census_entry {
    std::uint64_t kind;
    object_number object;
    std::uint64_t threads;
  };

  /// Objects may share one, which only draws some events again too often. Slot 0 stays 0.
  std::uint8_t& version(object_number object) {
    return versions_[object == 0 ? 0 : 1 + object % (versions_.size() - 1)];
  }

  /// The end of the process conflicts with whatever any other thread has yet to do.
  static bool is_private(const event& next) { return next.object == 0 && next.code != op::exit; }

  bool is_held(const option& one) const {
    if (one.next->code == op::exit) return holds_exit_ && patience_ > 0;
    return one.next->kind == held_ && one.next->object != 0;
  }

  /// Those who spin or sleep may be waiting for the very event that is held.
  void use_patience() {
    if (patience_ > 0) --patience_;
    if (patience_ == 0) held_ = 0, waits_out_timers_ = false;
  }

  static bool is_exit_on_offer(const decision& now) {
    return std::ranges::any_of(now.options, [](auto& one) { return one.next->code == op::exit; });
  }

  static std::optional<std::size_t> own_option(const decision& now) {
    const auto own = std::ranges::find(now.options, now.at.thread, &option::thread);
    if (own == now.options.end() || own->how != move::run) return std::nullopt;
    return own - now.options.begin();
  }

  std::array<census_entry, 128> kinds_{};  // In the order in which they were first seen.
  std::array<std::uint8_t, 512> slots_{};
  std::size_t count_ = 0;

  std::array<std::uint8_t, 257> versions_{};
  std::uint64_t order_ = 0, held_ = 0, turns_given_ = 0;
  unsigned patience_ = 0;
  bool waits_out_timers_ = false, holds_exit_ = false;
};

}  // namespace tidypool::scheduler
