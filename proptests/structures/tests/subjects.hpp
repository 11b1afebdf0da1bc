#pragma once

// Structures from the textbooks. Each has its faults as commented branches.

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace tidypool::structures::tests {

using item = std::optional<int>;
using enum std::memory_order;

class locked_map {
 public:
  enum fault { none, checks_then_inserts };
  explicit locked_map(fault planted) : fault_(planted) {}

  bool insert(int key, int value) {
    std::unique_lock held(mutex_);
    if (items_.contains(key)) return false;
    if (fault_ == checks_then_inserts) held.unlock(), held.lock();
    items_[key] = value;
    return true;
  }
  item find(int key) {
    const std::lock_guard held(mutex_);
    return items_.contains(key) ? item(items_[key]) : item();
  }
  bool erase(int key) {
    const std::lock_guard held(mutex_);
    return items_.erase(key) > 0;
  }

 private:
  const fault fault_;
  std::mutex mutex_;
  std::map<int, int> items_;
};

class blocking_queue {
 public:
  static constexpr std::size_t capacity = 2;
  enum fault { none, wakes_only_if_it_was_empty, trusts_a_wake_up };
  explicit blocking_queue(fault planted) : fault_(planted) {}

  void put(int value) {
    std::unique_lock held(mutex_);
    if (fault_ == trusts_a_wake_up && items_.size() == capacity) has_room_.wait(held);
    while (fault_ != trusts_a_wake_up && items_.size() == capacity) has_room_.wait(held);
    items_.push_back(value);
    if (fault_ != wakes_only_if_it_was_empty || items_.size() == 1) has_item_.notify_one();
  }
  int take() {
    std::unique_lock held(mutex_);
    has_item_.wait(held, [&] { return !items_.empty(); });
    const int first = items_.front();
    items_.pop_front();
    has_room_.notify_one();
    return first;
  }

 private:
  const fault fault_;
  std::mutex mutex_;
  std::condition_variable has_room_, has_item_;
  std::deque<int> items_;
};

/// Lamport's, for one producer and one consumer.
class ring {
 public:
  static constexpr std::size_t capacity = 2;
  enum fault { none, frees_the_slot_first, publishes_relaxed };
  explicit ring(fault planted) : fault_(planted) {}

  bool push(int value) {
    const std::size_t tail = tail_.load(relaxed);
    if (tail - head_.load(acquire) == capacity) return false;
    slots_[tail % capacity].store(value, relaxed);
    tail_.store(tail + 1, fault_ == publishes_relaxed ? relaxed : release);
    return true;
  }
  item pop() {
    const std::size_t head = head_.load(relaxed);
    if (head == tail_.load(acquire)) return {};
    if (fault_ == frees_the_slot_first) head_.store(head + 1, release);
    const int first = slots_[head % capacity].load(relaxed);
    head_.store(head + 1, release);
    return first;
  }

 private:
  const fault fault_;
  std::atomic<std::size_t> head_ = 0, tail_ = 0;
  std::array<std::atomic<int>, capacity> slots_{};
};

/// Chase and Lev's.
class stealing_deque {
 public:
  enum fault { none, takes_without_a_fence, publishes_before_it_copies, frees_the_old_slots };
  stealing_deque(fault planted, std::size_t size) : fault_(planted), slots_(make(size)) {}

  void push(int value) {
    const long bottom = bottom_.load(relaxed), top = top_.load(acquire);
    if (bottom - top == std::ssize(*slots_.load(relaxed))) grow(top, bottom);
    at(*slots_.load(relaxed), bottom).store(value, relaxed);
    bottom_.store(bottom + 1, release);
  }
  item take() {
    const long bottom = bottom_.load(relaxed) - 1;
    bottom_.store(bottom, release);
    if (fault_ != takes_without_a_fence) std::atomic_thread_fence(seq_cst);
    long top = top_.load(relaxed);
    const int last = at(*slots_.load(relaxed), bottom).load(relaxed);
    if (top < bottom) return last;
    const bool wins = top == bottom && top_.compare_exchange_strong(top, top + 1);
    bottom_.store(bottom + 1, release);
    return wins ? item(last) : item();
  }
  item steal() {
    long top = top_.load(acquire);
    std::atomic_thread_fence(seq_cst);
    if (top >= bottom_.load(acquire)) return {};
    const int first = at(*slots_.load(acquire), top).load(relaxed);
    return top_.compare_exchange_strong(top, top + 1) ? item(first) : item();
  }

 private:
  using slots = std::vector<std::atomic<int>>;

  static std::atomic<int>& at(slots& all, long index) {
    return all[std::size_t(index) % all.size()];
  }
  slots* make(std::size_t size) { return kept_.emplace_back(std::make_unique<slots>(size)).get(); }

  void grow(long top, long bottom) {
    slots &old = *slots_.load(relaxed), &larger = *make(2 * old.size());
    if (fault_ == publishes_before_it_copies) slots_.store(&larger, release);
    for (long index = top; index < bottom; ++index) {
      at(larger, index).store(at(old, index).load(relaxed), relaxed);
    }
    slots_.store(&larger, release);
    if (fault_ == frees_the_old_slots) kept_.erase(kept_.begin());
  }

  const fault fault_;
  std::vector<std::unique_ptr<slots>> kept_;
  std::atomic<slots*> slots_;
  std::atomic<long> top_ = 0, bottom_ = 0;
};

/// Treiber's, whose nodes are used again. A count beside each head tells a node's lives apart.
class lock_free_stack {
 public:
  enum fault { none, has_no_count };
  explicit lock_free_stack(fault planted) : step_(planted == has_no_count ? 0 : most_nodes) {}

  void push(int value) {
    unsigned node = unlink(spare_);
    if (node == 0) node = ++used_;
    value_[node].store(value);
    link(head_, node);
  }
  item pop() {
    const unsigned node = unlink(head_);
    if (node == 0) return {};
    const int value = value_[node];
    link(spare_, node);
    return value;
  }

 private:
  static constexpr unsigned most_nodes = 128;

  unsigned with_node(unsigned head, unsigned node) const {
    return head - head % most_nodes + step_ + node;
  }
  void link(std::atomic<unsigned>& list, unsigned node) {
    unsigned head = list;
    do {
      next_[node].store(head % most_nodes);
    } while (!list.compare_exchange_weak(head, with_node(head, node)));
  }
  unsigned unlink(std::atomic<unsigned>& list) {
    unsigned head = list;
    while (head % most_nodes != 0 &&
           !list.compare_exchange_weak(head, with_node(head, next_[head % most_nodes]))) {
    }
    return head % most_nodes;
  }

  const unsigned step_;
  std::atomic<unsigned> head_ = 0, spare_ = 0, used_ = 0;
  std::atomic<int> value_[most_nodes]{};
  std::atomic<unsigned> next_[most_nodes]{};
};

/// Its waiters spin.
class semaphore {
 public:
  enum fault { none, loses_a_release, awaits_a_change };
  explicit semaphore(fault planted) : fault_(planted) {}

  void post() { fault_ == loses_a_release ? count_ = count_ + 1 : ++count_; }
  bool try_wait() {
    int seen = count_;
    while (seen > 0 && !count_.compare_exchange_weak(seen, seen - 1)) {
    }
    return seen > 0;
  }
  void wait() {
    while (!try_wait()) {
      const int seen = fault_ == awaits_a_change ? count_.load() : 0;
      while (count_ == seen) {
      }
    }
  }

 private:
  const fault fault_;
  std::atomic<int> count_ = 0;
};

}  // namespace tidypool::structures::tests
