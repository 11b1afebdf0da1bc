#pragma once

#include <algorithm>
#include <memory>
#include <tidypool/task.hpp>
#include <vector>

#include "platform.hpp"

namespace tidypool::detail {

// A FIFO of tasks, packed into chunks that it reuses: each is a header, then the bytes that its
// callable needs. Ids rise from head to tail, so remove can search. The queue must be empty when it
// is dropped.
class task_queue {
  static constexpr std::size_t chunk_bytes = 4096;
  static constexpr std::size_t kept_chunks = 1024;  // What a longer burst took is given back.
  struct chunk {
    // No task spans two chunks. The last one overhangs instead.
    alignas(std::max_align_t) alignas(block_bytes) std::byte bytes[chunk_bytes + inline_bytes];
  };

 public:
  using chunks = std::vector<std::unique_ptr<chunk>>;

  // These need both ends.
  std::size_t size() const { return pushed_ - popped_; }
  bool empty() const { return size() == 0; }
  void pop(task& into) noexcept {  // Into an empty task.
    pop_alone(into);
    reconcile();
  }
  task remove(task_id id) noexcept;  // An empty task if there is none.
  std::vector<task_id> ids() const;
  [[gnu::noinline]] void reconcile() noexcept;  // Tells each end of the other, and frees memory.

  // The tail is enough for these, unless a push needs memory. On bad_alloc nothing has changed.
  std::size_t size_at_most() const { return pushed_ - popped_for_sure_; }
  bool needs_memory() const { return tail_ == end_; }
  void push(task&& work) {
    if (needs_memory()) add(make_chunks(1));
    tail_ = pack(work, tail_);
    ++pushed_;
  }

  // The head is enough for these.
  bool can_pop_alone() const { return popped_ < pop_limit_; }
  void pop_alone(task& into) noexcept {
    for (; !at(head_).operations; --gaps_) head_ += sizeof(header);
    head_ = unpack(head_, into);
    ++popped_;
  }

  // To get memory ahead of a push. make_chunks needs neither end, and add needs both.
  std::size_t chunks_worth_adding() const { return std::min<std::size_t>(chunks_.size() / 8, 64); }
  [[gnu::noinline]] static chunks make_chunks(std::size_t count);
  [[gnu::noinline]] void add(chunks made);

 private:
  using position = std::size_t;  // In bytes, as if the chunks lay end to end.

  // A removed task is overwritten by gaps: headers that have its id and no operations.
  struct alignas(block_bytes) header {
    const callable_operations* operations;
    task_id id;
  };

  std::byte* address(position place) const {
    return chunks_[place / chunk_bytes]->bytes + place % chunk_bytes;
  }
  const header& at(position place) const { return stored<header>(address(place)); }
  static position after(position place, std::size_t callable_bytes) {
    const position next_chunk = (place | (chunk_bytes - 1)) + 1;
    return std::min(place + sizeof(header) + callable_bytes, next_chunk);
  }
  position next(position place) const;
  static std::size_t chunks_until(position end) { return (end + chunk_bytes - 1) / chunk_bytes; }

  // Both return the position that follows the task.
  position pack(task& from, position place) noexcept {
    const callable_operations& operations = *std::exchange(from.operations_, nullptr);
    std::byte* const to = address(place);
    ::new (to) header{&operations, from.id_};
    operations.move(from.storage_, to + sizeof(header));
    return after(place, operations.bytes);
  }
  position unpack(position place, task& into) noexcept {
    std::byte* const from = address(place);
    const auto [operations, id] = stored<header>(from);
    into.operations_ = operations;
    into.id_ = id;
    operations->move(from + sizeof(header), into.storage_);
    return after(place, operations->bytes);
  }

  position find(task_id id) const;
  void recycle_chunks() noexcept;
  void close_gaps() noexcept;

  alignas(cache_line) position head_ = 0;
  std::size_t popped_ = 0;  // Or removed.
  std::size_t pop_limit_ = 0;
  std::size_t gaps_ = 0;

  alignas(cache_line) position tail_ = 0;
  std::size_t pushed_ = 0;
  std::size_t popped_for_sure_ = 0;

  alignas(cache_line) chunks chunks_;  // Those past the tail are spare.
  position end_ = 0;
};

}  // namespace tidypool::detail
