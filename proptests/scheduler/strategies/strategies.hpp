#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include <tidypool/check/explore.hpp>

#include "proptests/scheduler/runtime/choice.hpp"
#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/strategies/token.hpp"

namespace tidypool::scheduler {

/// A sample is dealt to the lanes in blocks of this many schedules.
inline constexpr std::uint64_t block_size = 8;

/// One process's part of a search that `count` processes share, on this machine or on several.
struct lane {
  /// One block in eight belongs to a series, whose schedules learn from each other and so go to one
  /// lane. This is its number, if the schedule at that index is in one.
  static std::optional<std::uint64_t> series_of(std::uint64_t schedule);
  bool has(std::uint64_t schedule) const;
  /// How many of a sample's schedules before `end` it has.
  std::uint64_t share_of(std::uint64_t end) const;

  std::uint64_t index;
  std::uint64_t count;
};

/// What the processes of one search share. They use the atomic builtins on it.
struct rendezvous {
  /// No schedule with this index or a later one is wanted.
  std::uint64_t stop_at;
  /// Nor one of a sample that comes before this.
  std::uint64_t start_at;
  /// Schedules that an exhaustive search has begun.
  std::uint64_t spent;
};

// Each lives in memory that child processes share.

/// A schedule depends on the seed and its index, not on the lanes. With a `guide`, every other one
/// follows that token for some way.
std::shared_ptr<chooser> make_sampler(check::strategy, std::uint64_t seed, lane, rendezvous&,
                                      const token* guide = nullptr);

struct bounds {
  unsigned preemptions;
  check::reduction reduction;
  /// A turn of this many steps is taken for a spin.
  std::uint64_t longest_turn;
  // With no bound on preemptions.
  check::allowance allowance{};
  std::chrono::milliseconds patience{};
};

/// How far an exhaustive search has come.
struct coverage {
  bool finished = false;
  unsigned bounds_finished = 0;
  bool reduced = false;
  bool unbounded = false;  // The bound excluded nothing.
  bool diverged = false;   // The same choices led to different steps.
  bool drew_at_random = false;
  /// If not 0, a turn of this many steps was cut short.
  std::uint64_t turn_cut_at = 0;
  /// About how many more schedules would finish it, or the bound that it has come to.
  double left = 0;

  // With no bound on preemptions.
  bool grows = false;  // Its schedules get longer without end.
  // Which allowances kept a thread from something.
  bool limited_retries = false, limited_timeouts = false, limited_wake_ups = false,
       limited_values = false;
};

class exhaustive_chooser : public chooser {
 public:
  coverage covered;
};

std::shared_ptr<exhaustive_chooser> make_exhaustive(const bounds&, lane, rendezvous&);

/// One for each job. They share their work out as they go.
std::vector<std::shared_ptr<exhaustive_chooser>> make_unbounded(const bounds&, std::size_t jobs,
                                                                rendezvous&);

/// How a replay finds the place of each choice.
enum class matching { by_ordinals, by_landmarks };

/// Goes the usual way wherever the token's choice is not on offer.
class replay_chooser final : public chooser {
 public:
  replay_chooser(std::pmr::memory_resource&, const token&, matching = matching::by_ordinals);
  std::optional<std::uint64_t> begin() override;
  interests wants() const override { return {.landmarks = true}; }
  std::size_t pick(const decision&) override;
  std::uint64_t answer(const question&) override;
  bool stops_at(const site& at) const override { return find(at, topic::thread) != nullptr; }

  /// It took the steps that the token was made from.
  bool faithful;

 private:
  using key = std::array<std::uint32_t, 4>;
  key key_of(const site&) const;
  const choice* find(const site&, topic) const;

  const token& token_;
  matching matching_;
  std::pmr::vector<choice> choices_;  // In the order of their keys.
  bool begun_ = false;
};

std::shared_ptr<replay_chooser> make_replay(const token&, matching = matching::by_ordinals);

/// Samples schedules that have at most half as many choices of a thread as this one, which must
/// have its landmarks. Each keeps some of those, and adds a few of its own.
std::shared_ptr<chooser> make_thinner(const token&, std::uint64_t schedules);

}  // namespace tidypool::scheduler
