#include "task_queue.hpp"

#include <iterator>

namespace tidypool::detail {

// They are zeroed, so that the caller takes the page faults here.
task_queue::chunks task_queue::make_chunks(std::size_t count) {
  chunks made(count);
  std::ranges::generate(made, [] { return std::make_unique<chunk>(); });
  return made;
}

void task_queue::add(chunks made) {
  chunks_.insert(chunks_.end(), std::move_iterator(made.begin()), std::move_iterator(made.end()));
  end_ = chunks_.size() * chunk_bytes;
}

task task_queue::remove(task_id id) noexcept {
  task removed;
  position place = find(id);
  if (place == tail_ || at(place).id != id || !at(place).operations) return removed;
  for (const position end = unpack(place, removed); place < end; place += sizeof(header)) {
    ::new (address(place)) header{nullptr, id};
    ++gaps_;
  }
  ++popped_;
  if (gaps_ * sizeof(header) > (tail_ - head_) / 2) close_gaps();
  reconcile();
  return removed;
}

std::vector<task_id> task_queue::ids() const {
  std::vector<task_id> found;
  found.reserve(size());
  for (position place = head_; place < tail_; place = next(place)) {
    if (at(place).operations) found.push_back(at(place).id);
  }
  return found;
}

task_queue::position task_queue::next(position place) const {
  const callable_operations* const operations = at(place).operations;
  return after(place, operations ? operations->bytes : 0);
}

// The first header with at least that id, or the tail: a binary search of the chunks, then a scan.
task_queue::position task_queue::find(task_id id) const {
  std::size_t low = head_ / chunk_bytes;
  for (std::size_t high = chunks_until(tail_); low + 1 < high;) {
    const std::size_t middle = low + (high - low) / 2;
    (at(middle * chunk_bytes).id <= id ? low : high) = middle;
  }
  position place = std::max(head_, low * chunk_bytes);
  while (place < tail_ && at(place).id < id) place = next(place);
  return place;
}

void task_queue::reconcile() noexcept {
  constexpr std::size_t most_pops_alone = 4096;  // So that a long queue shrinks as it drains.
  popped_for_sure_ = popped_;
  pop_limit_ = popped_ + std::min(size(), most_pops_alone);
  if (empty()) {
    head_ = tail_ = gaps_ = 0;
    if (chunks_.size() > kept_chunks) chunks_ = chunks();
  } else {
    recycle_chunks();
  }
  end_ = chunks_.size() * chunk_bytes;
}

// Spent chunks become the first spares, in batches that keep the cost a task constant.
void task_queue::recycle_chunks() noexcept {
  const std::size_t spent = head_ / chunk_bytes;
  const std::size_t used = chunks_until(tail_) - spent;
  chunks_.resize(std::min(chunks_.size(), spent + used + kept_chunks));
  if (spent * 4 < used) return;
  std::rotate(chunks_.data(), chunks_.data() + spent, chunks_.data() + spent + used);
  head_ -= spent * chunk_bytes;
  tail_ -= spent * chunk_bytes;
}

void task_queue::close_gaps() noexcept {
  position end = head_;
  for (position place = head_; place < tail_;) {
    task moving;
    place = at(place).operations ? unpack(place, moving) : next(place);
    if (moving) end = pack(moving, end);
  }
  tail_ = end;
  gaps_ = 0;
}

}  // namespace tidypool::detail
