#include <algorithm>
#include <utility>

#include "proptests/scheduler/search/strategies.hpp"

namespace tidypool::scheduler {

replay_chooser::replay_chooser(std::pmr::memory_resource& heap, const token& schedule)
    : faithful(schedule.steps == 0),
      token_(schedule),
      choices_(schedule.choices.begin(), schedule.choices.end(), &heap) {
  std::ranges::sort(choices_, {}, &choice::at);
}

std::optional<std::uint64_t> replay_chooser::begin() {
  return std::exchange(begun_, true) ? std::nullopt : std::optional<std::uint64_t>(0);
}

const choice* replay_chooser::find(const site& at, bool of_a_value) const {
  for (const choice& made : std::ranges::equal_range(choices_, at, {}, &choice::at)) {
    if (is_of_a_value(made.kind) == of_a_value) return &made;
  }
  return nullptr;
}

std::size_t replay_chooser::pick(const decision& now) {
  if (now.step == token_.steps && now.at.minor == 0) {
    faithful = static_cast<std::uint16_t>(now.fingerprint) == token_.fingerprint;
  }
  const choice* const wanted = find(now.at, false);
  if (wanted == nullptr) return now.usual;
  const auto found = std::ranges::find_if(now.options, [&](const option& candidate) {
    return candidate.thread == wanted->thread && candidate.how == wanted->kind;
  });
  if (found == now.options.end()) return now.usual;
  return static_cast<std::size_t>(found - now.options.begin());
}

std::uint64_t replay_chooser::answer(const question& now) {
  const choice* const wanted = find(now.at, true);
  const bool on_offer = wanted != nullptr && wanted->kind == now.kind && wanted->value < now.count;
  return on_offer ? wanted->value : 0;
}

std::shared_ptr<replay_chooser> make_replay(const token& schedule) {
  const std::size_t size = sizeof(replay_chooser) + (schedule.choices.size() + 4) * sizeof(choice);
  return make_with_shared_heap<replay_chooser>(size, schedule);
}

}  // namespace tidypool::scheduler
