#pragma once

#include <algorithm>
#include <tidypool/timer.hpp>
#include <vector>

#include "../src/deadline.hpp"

namespace tidypool::detail {

// A timer's entries, by due time and then by arrival. Each knows its slot, so any can be erased.
class timer_heap {
 public:
  std::size_t size() const { return size_; }

  void push(deadline due, timer_entry& entry) {
    slots_.push_back({{due, arrivals_++}, &entry});
    sift(slots_.size() - 1, slots_.back());
    ++size_;
  }

  // It leaves the slot empty, since to close the gap would touch an entry at each level.
  void erase(const timer_entry& entry) noexcept {
    slots_[entry.index].entry = nullptr;
    --size_;
    if (slots_.capacity() > 8 * size_ + 64) drop_empty_slots();
  }

  deadline first_due() {
    while (!slots_.empty() && !slots_.front().entry) {
      const slot last = slots_.back();
      slots_.pop_back();
      if (!slots_.empty()) sift(0, last);
    }
    return slots_.empty() ? never : slots_.front().due_and_arrival.first;
  }
  timer_entry& first() const { return *slots_.front().entry; }  // Just after first_due.

  void for_each(void (*visit)(timer_entry&)) const {
    for (const slot& each : slots_) {
      if (each.entry) visit(*each.entry);
    }
  }

 private:
  struct slot {
    std::pair<deadline, std::uint64_t> due_and_arrival;
    timer_entry* entry;  // Null once it has been erased.
    bool operator<(const slot& other) const { return due_and_arrival < other.due_and_arrival; }
  };

  void put(std::size_t index, const slot& moved) {
    slots_[index] = moved;
    if (moved.entry) moved.entry->index = index;
  }

  // Fills a hole. The standard's heap would not tell the entries where they are.
  void sift(std::size_t hole, slot moving) {
    const auto fill_from = [&](std::size_t from) { put(std::exchange(hole, from), slots_[from]); };
    while (hole > 0 && moving < slots_[(hole - 1) / 2]) fill_from((hole - 1) / 2);
    for (std::size_t child = 2 * hole + 1; child < slots_.size(); child = 2 * hole + 1) {
      if (child + 1 < slots_.size() && slots_[child + 1] < slots_[child]) ++child;
      if (moving < slots_[child]) break;
      fill_from(child);
    }
    put(hole, moving);
  }

  void drop_empty_slots() {
    std::erase_if(slots_, [](const slot& each) { return !each.entry; });
    std::make_heap(slots_.begin(), slots_.end(),
                   [](auto& one, auto& other) { return other < one; });
    for (std::size_t index = 0; index < slots_.size(); ++index) slots_[index].entry->index = index;
    slots_.shrink_to_fit();
  }

  std::vector<slot> slots_;
  std::size_t size_ = 0;  // The slots that are not empty.
  std::uint64_t arrivals_ = 0;
};

}  // namespace tidypool::detail
