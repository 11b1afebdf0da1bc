#pragma once

#include <array>
#include <memory>
#include <tidypool/task.hpp>
#include <vector>

namespace tidypool::detail {

// A FIFO of tasks in chunks that it reuses. Ids rise from head to tail, so remove is a binary
// search. It leaves a gap: an empty task that keeps its id.
class task_queue {
 public:
  std::size_t size() const { return tail_ - head_ - gaps_; }
  bool empty() const { return head_ == tail_; }

  // On bad_alloc, both the queue and the task are as they were.
  void push(task&& work) {
    if (tail_ == chunks_.size() * chunk_size) grow();
    std::construct_at(&at(tail_++), std::move(work));  // Assignment would read a cold line first.
  }

  void pop(task& into) noexcept {
    into = std::move(at(head_++));
    if (gaps_ > 0 || head_ % chunk_size == 0 || empty()) trim();
  }

  task remove(task_id id) noexcept;  // An empty task if there is none.
  std::vector<task_id> ids() const;

 private:
  static constexpr std::size_t chunk_size = 256;   // 16 KiB.
  static constexpr std::size_t kept_chunks = 256;  // What a longer burst took is given back.
  using chunk = std::array<task, chunk_size>;

  task& at(std::size_t index) const { return (*chunks_[index / chunk_size])[index % chunk_size]; }
  void grow();
  void trim() noexcept;
  void close_gaps() noexcept;

  // Unless the queue is empty, its head is never a gap. Chunks past the tail are spare.
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  std::size_t gaps_ = 0;
  std::vector<std::unique_ptr<chunk>> chunks_;
};

}  // namespace tidypool::detail
