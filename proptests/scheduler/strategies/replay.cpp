#include <algorithm>
#include <utility>

#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {

replay_chooser::replay_chooser(std::pmr::memory_resource& heap, const token& schedule, matching how)
    : faithful(schedule.steps == 0),
      token_(schedule),
      matching_(how),
      choices_(schedule.choices.begin(), schedule.choices.end(), &heap) {
  std::ranges::sort(choices_, {}, [&](const choice& made) { return key_of(made.at); });
}

std::optional<std::uint64_t> replay_chooser::begin() {
  return std::exchange(begun_, true) ? std::nullopt : std::optional<std::uint64_t>(0);
}

replay_chooser::key replay_chooser::key_of(const site& at) const {
  if (matching_ == matching::by_ordinals) return {at.thread, at.ordinal, at.minor};
  return {at.thread, at.landmark.code, at.landmark.visit, at.minor};
}

const choice* replay_chooser::find(const site& at, topic about) const {
  const auto its_key = [&](const choice& made) { return key_of(made.at); };
  for (const choice& made : std::ranges::equal_range(choices_, key_of(at), {}, its_key)) {
    if (made.about == about) return &made;
  }
  return nullptr;
}

std::size_t replay_chooser::pick(const decision& now) {
  if (now.step == token_.steps && now.at.minor == 0) {
    faithful = static_cast<std::uint16_t>(now.fingerprint) == token_.fingerprint;
  }
  const choice* const wanted = find(now.at, topic::thread);
  if (wanted == nullptr) return now.usual;
  const auto found = std::ranges::find_if(now.options, [&](const option& candidate) {
    return candidate.thread == wanted->thread && candidate.how == wanted->how;
  });
  if (found == now.options.end()) return now.usual;
  return static_cast<std::size_t>(found - now.options.begin());
}

std::uint64_t replay_chooser::answer(const question& now) {
  const choice* const wanted = find(now.at, now.about);
  return wanted != nullptr && wanted->value < now.count ? wanted->value : 0;
}

std::shared_ptr<replay_chooser> make_replay(const token& schedule, matching how) {
  const std::size_t size = sizeof(replay_chooser) + (schedule.choices.size() + 4) * sizeof(choice);
  return make_with_shared_heap<replay_chooser>(size, schedule, how);
}

}  // namespace tidypool::scheduler
