#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "proptests/scheduler/runtime/memory/descriptor_edges.hpp"
#include "proptests/scheduler/runtime/memory/shadow.hpp"
#include "proptests/scheduler/runtime/memory/weak_memory.hpp"
#include "proptests/scheduler/runtime/run_log.hpp"
#include "proptests/scheduler/runtime/thread.hpp"
#include "proptests/scheduler/runtime/trace_format.hpp"

namespace tidypool::scheduler {

class engine;

/// What instrumented code does in one schedule. All of it is for the running thread.
class memory {
 public:
  /// How many loads in a row may read an old value, or weak exchanges fail for no reason.
  static constexpr unsigned most_stale_in_a_row = 8;

  explicit memory(engine&);

  // atomic_operations.cpp
  atomic_result operate(const atomic_call&);
  void fence(order);
  /// As the kernel's barrier in a futex call: it shows stores, and orders no plain access.
  void barrier();
  /// A static's guard, which the scheduler itself has just written.
  void release_store(void* byte);

  // locked_instructions.cpp
  /// A locked instruction has run. `last_holder` last changed the value by one, if it has changed
  /// since.
  void note_locked(const void* address, std::size_t size, wide found, wide left,
                   const thread* last_holder);

  // plain_accesses.cpp
  void touch(const void* address, std::size_t size, bool writes, const void* caller);
  /// A descriptor is watched as if it were a variable, which closing writes.
  void use_descriptor(int descriptor, bool closes, const void* caller);
  void free(const void* block, std::size_t size);
  /// Memory that will serve another object, though nothing orders the two.
  void forget(const void* start, std::size_t size);
  /// The same for a block that was freed, whose locks and atomics must leave no edge behind.
  void renew(const void* block, std::size_t size);
  [[noreturn, gnu::noinline]] void fail_as_freed(const void* address, const std::string& deed);

  weak_memory model;
  descriptor_edges descriptors;
  bool has_read_an_old_value = false;

 private:
  struct traced_access {
    access made;
    unsigned stack;
  };

  weak_memory::store* stale_store(const atomic_call&, weak_memory::location&);
  std::size_t stores_to_overtake(const atomic_call&, const weak_memory::location&);
  bool may_be_unusual() const;
  bool fails_for_no_reason(const atomic_call&, wide value);
  atomic_result load(const atomic_call&, weak_memory::location&, weak_memory::store&);
  atomic_result modify(const atomic_call&, weak_memory::location&, std::size_t overtaken);
  void trace(const atomic_call&, std::string_view verb, const std::string& rest,
             line_kind = line_kind::step);

  void watch_for_spinning(const void* address, bool writes);
  [[gnu::noinline]] void trace_access(const access&);
  void record(const void* address, std::size_t size, bool writes, bool atomic, const void* caller);
  access own_access(bool writes, bool atomic, const void* caller);
  [[gnu::noinline]] void on_race(std::uintptr_t address, const access& earlier,
                                 const access& later);
  bool is_watched(const void* start, std::size_t size) const;

  engine& engine_;
  shadow shadow_;
  bool sees_plain_accesses_;
  /// What each descriptor was when it was last used, by its channel, or nothing once it is closed.
  std::map<int, std::uint64_t> open_files_;
  object fences_;
  // Of the address that the report is about.
  std::vector<traced_access> watched_accesses_;
  traced_access watched_free_{};
};

}  // namespace tidypool::scheduler
