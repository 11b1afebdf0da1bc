#include "proptests/scheduler/strategies/novelty.hpp"

#include <algorithm>

namespace tidypool::scheduler {

void novelty::forget() {
  seen_ = {};
  seen_count_ = kept_count_ = new_until_ = 0;
}

void novelty::keep_if_new() {
  if (new_until_ == 0) return;
  choices& place = kept_[kept_count_++ % kept_.size()];
  place.clear();
  place.append(own_.view().first(new_until_));
}

void novelty::deal(dice& luck) {
  keep_if_new();
  own_.clear(), hand_overs_.clear();
  writes_ = {};
  new_until_ = guided_ = taken_ = 0;
  salt_ = luck.below(~std::uint64_t{0});
  odds_ = luck.among({1, 2, 2, 3, 3, 5});
  is_regular_ = luck.one_in(2);
  tells_threads_apart_ = luck.one_in(2);
  if (kept_count_ == 0 || luck.one_in(4)) return;
  // The latest is the likeliest to lead further.
  const std::size_t age = luck.below(1 + luck.below(std::min(kept_count_, kept_.size())));
  guide_ = &kept_[(kept_count_ - 1 - age) % kept_.size()];
  guided_ =
      guide_->size - std::min<std::size_t>(guide_->size, luck.below(luck.among({1, 4, 16, 64})));
}

std::optional<std::uint32_t> novelty::follow() {
  return own_.size < guided_ ? std::optional(guide_->items[own_.size]) : std::nullopt;
}

std::size_t novelty::pick(dice& luck, const decision& now) {
  const unsigned self = now.at.thread;
  if (now.options[now.usual].thread != self)
    return luck.option_that(move::run, now.options).value();
  const event& next = *now.options[now.usual].next;
  const std::uint64_t kind = mix(mix(next.verb, next.object), tells_threads_apart_ ? self : 0);
  const bool passes = is_regular_ ? mix(kind, salt_) % (odds_ + 1) == 0 : luck.one_in(odds_ + 1);
  if (!passes) return now.usual;
  const std::size_t count = now.options.size(), skipped = is_regular_ ? 0 : luck.below(count - 1);
  for (std::size_t distance = 0; distance + 1 < count; ++distance) {
    const std::size_t index = (now.usual + 1 + (skipped + distance) % (count - 1)) % count;
    if (now.options[index].how == move::run) return index;
  }
  return now.usual;
}

void novelty::see(const position& now) {
  if (now.done.stored) note_feature(mix(taken_, *now.done.stored));
  for (const touch& one : now.done.touches) {
    if (one.how == touch::enables) continue;
    last_write& last = writes_[one.what % writes_.size()];
    if (last.kind != 0 && last.thread != now.at.thread) {
      const std::uint64_t pair = mix(last.kind, taken_);
      const std::span known(hand_overs_.items, hand_overs_.size);
      const auto same = std::ranges::find(known, pair, &std::pair<std::uint64_t, unsigned>::first);
      if (same == known.end()) hand_overs_.add({pair, 0});
      note_feature(mix(~pair, same == known.end() ? 0 : ++same->second));
    }
    if (one.changes()) last = {taken_, now.at.thread};
  }
}

void novelty::note_feature(std::uint64_t feature) {
  std::size_t slot = feature % seen_.size();
  while (seen_[slot] != 0 && seen_[slot] != feature) slot = (slot + 1) % seen_.size();
  if (seen_[slot] != 0 || 2 * seen_count_ > seen_.size()) return;
  seen_[slot] = feature;
  ++seen_count_;
  new_until_ = own_.size;
}

}  // namespace tidypool::scheduler
