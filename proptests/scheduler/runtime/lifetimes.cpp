// A lock, condition or semaphore must outlive its use.

#include <algorithm>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/heap.hpp"

namespace tidypool::scheduler {
namespace {

std::string noun_of(primitive kind) {
  constexpr const char* nouns[] = {"",          "mutex",     "shared mutex",
                                   "condition", "semaphore", "barrier"};
  return nouns[static_cast<unsigned>(kind)];
}

}  // namespace

object& engine::use(const void* address, primitive kind) {
  if (heap::is_freed(address) || sanitizer::forbids(address)) {
    memory().fail_as_freed(address, describe("uses", noun_of(kind), &object_at(address)));
  }
  sanitizer::show_read(address);
  object& record = object_at(address);
  if (record.is != kind) renew(record, kind);
  return record;
}

void engine::renew(object& record, primitive kind) {
  if (record.is != primitive::none) {
    let_go(record);
    check_unused(record.address, 1, "makes a new object in place of");
  }
  record = {.address = record.address, .is = kind};
  if (memory_) memory_->model.forget_edge(record.address);
}

void engine::let_go(object& lock) {
  const auto place = std::find(held_.rbegin(), held_.rend(), &lock);
  if (place == held_.rend()) return;
  *place = held_.back();
  held_.pop_back();
}

void engine::check_unused(const void* start, std::size_t size, std::string_view fate) {
  const auto is_inside = [&](const object* record) {
    if (record == nullptr || record->is == primitive::none) return false;
    return std::uintptr_t(record->address) - std::uintptr_t(start) < size;
  };
  const auto fail_with = [&](object& record, const std::string& reason) {
    const std::string verb = mention(running_->number) + ' ' + std::string(fate);
    fail("use_after_free", describe(verb, noun_of(record.is), &record) + " while " + reason);
  };
  for (object* lock : held_) {
    if (!is_inside(lock)) continue;
    fail_with(*lock, lock->owner == nullptr    ? "a reader holds it"
                     : lock->owner == running_ ? "it holds it"
                                               : mention(lock->owner->number) + " holds it");
  }
  for (const thread* someone : live_) {
    if (someone == running_ || !is_inside(someone->next.on)) continue;
    const char* does = someone->can_run() ? " is about to use it" : " waits on it";
    fail_with(*someone->next.on, mention(someone->number) + does);
  }
}

}  // namespace tidypool::scheduler
