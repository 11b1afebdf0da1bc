#pragma once

#include <cstdint>
#include <memory>

#include <tidypool/check/explore.hpp>

#include "proptests/scheduler/engine/choice.hpp"
#include "proptests/scheduler/engine/ledger.hpp"
#include "proptests/scheduler/token.hpp"

namespace tidypool::scheduler {

/// One process's part of a search that `count` processes share, on this machine or on several.
struct lane {
  std::uint64_t index;
  std::uint64_t count;
};

/// What the processes of one search share. They use the atomic builtins on it.
struct rendezvous {
  /// No schedule with this index or a later one is wanted.
  std::uint64_t stop_at;
  /// Schedules that an exhaustive search has begun.
  std::uint64_t spent;
};

/// A sample is dealt to the lanes in blocks of this many schedules.
inline constexpr std::uint64_t block_size = 8;

/// Random, PCT or both in turn. A schedule depends on the seed and its index, not on the lanes.
std::unique_ptr<chooser> make_sampler(const check::settings&, lane, rendezvous&);

/// Writes to the ledger how far it got.
std::unique_ptr<chooser> make_exhaustive(const check::settings&, lane, rendezvous&, ledger&);

/// Goes the usual way wherever the token's choice is not on offer, and then says so in the ledger.
std::unique_ptr<chooser> make_replay(const token&, ledger&);

}  // namespace tidypool::scheduler
