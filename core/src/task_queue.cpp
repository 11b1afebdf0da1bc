#include "task_queue.hpp"

#include <algorithm>

namespace tidypool::detail {

void task_queue::grow() { chunks_.push_back(std::make_unique_for_overwrite<chunk>()); }

task task_queue::remove(task_id id) noexcept {
  std::size_t low = head_;
  for (std::size_t high = tail_; low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    if (at(middle).id() < id) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == tail_ || at(low).id() != id || !at(low)) return {};
  task removed = std::move(at(low));
  ++gaps_;
  if (gaps_ > size()) close_gaps();
  trim();
  return removed;
}

std::vector<task_id> task_queue::ids() const {
  std::vector<task_id> found;
  found.reserve(size());
  for (std::size_t index = head_; index < tail_; ++index) {
    if (at(index)) found.push_back(at(index).id());
  }
  return found;
}

// Spent chunks go round to become spares, in batches that keep the cost a task constant.
void task_queue::trim() noexcept {
  for (; gaps_ > 0 && !at(head_); --gaps_) ++head_;
  if (empty()) {
    head_ = tail_ = 0;
    if (chunks_.size() > kept_chunks) *this = task_queue();
    return;
  }
  const std::size_t spent = head_ / chunk_size;
  const std::size_t used = tail_ / chunk_size + 1 - spent;
  if (spent * 4 < used) return;
  std::rotate(chunks_.begin(), chunks_.begin() + static_cast<std::ptrdiff_t>(spent), chunks_.end());
  head_ -= spent * chunk_size;
  tail_ -= spent * chunk_size;
  chunks_.resize(std::min(chunks_.size(), used + kept_chunks));
}

void task_queue::close_gaps() noexcept {
  std::size_t end = head_;
  for (std::size_t index = head_; index < tail_; ++index) {
    if (at(index)) at(end++) = std::move(at(index));
  }
  tail_ = end;
  gaps_ = 0;
}

}  // namespace tidypool::detail
