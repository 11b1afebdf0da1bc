#include "proptests/scheduler/runtime/object_table.hpp"

#include <algorithm>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/heap.hpp"

namespace tidypool::scheduler {
namespace {

std::string_view noun_of(primitive kind) {
  constexpr const char* nouns[] = {"",          "mutex",     "shared mutex",
                                   "condition", "semaphore", "barrier"};
  return nouns[static_cast<unsigned>(kind)];
}

}  // namespace

object& object_table::at(const void* address) {
  object*& recent = recent_[std::uintptr_t(address) * 0x9e3779b97f4a7c15ULL >> 59];
  if (recent == nullptr || recent->address != address) {
    recent = &records_[address];
    recent->address = address;
  }
  return *recent;
}

void object_table::fail_as_freed(const void* address, primitive kind) {
  engine_.memory().fail_as_freed(address,
                                 engine_.trace.describe("uses", noun_of(kind), &at(address)));
}

[[gnu::flatten]] object& object_table::use(const void* address, primitive kind) {
  if (heap::is_freed(address) || sanitizer::forbids(address)) fail_as_freed(address, kind);
  sanitizer::show_read(address);
  object& record = at(address);
  if (record.is != kind) renew(record, kind);
  return record;
}

void object_table::renew(object& record, primitive kind) {
  if (record.is != primitive::none) {
    let_go(record);
    check_unused(record.address, 1, fate::replaced);
  }
  record = {.address = record.address, .is = kind};
  engine_.trace.forget(record.address, 1);
  if (memory* const known = engine_.known_memory()) known->model.forget_edge(record.address);
}

void object_table::let_go(object& lock) {
  const auto place = std::find(held_.rbegin(), held_.rend(), &lock);
  if (place == held_.rend()) return;
  *place = held_.back();
  held_.pop_back();
}

bool object_table::check_unused(const void* start, std::size_t size, fate end) {
  const thread* const self = &engine_.running();
  engine_.note_freed(start, size);
  const auto is_inside = [&](const object* record) {
    if (record == nullptr || record->is == primitive::none) return false;
    return std::uintptr_t(record->address) - std::uintptr_t(start) < size;
  };
  bool is_unused = true;
  // A thread that is about to use freed memory has been let past the check in `use`.
  const auto in_use = [&](object& record, const std::string& since, bool is_a_use = false) {
    is_unused = false;
    if (!is_a_use && engine_.settings().has(ignores_destruction)) return;
    constexpr const char* verbs[] = {" destroys", " frees", " makes a new object in place of"};
    const std::string verb = mention(self->number) + verbs[static_cast<unsigned>(end)];
    engine_.fail(is_a_use ? "use_after_free" : "destroyed_in_use",
                 engine_.trace.describe(verb, noun_of(record.is), &record) + " while " + since);
  };
  for (object* lock : held_) {
    if (!is_inside(lock)) continue;
    in_use(*lock, lock->owner == nullptr ? "a reader holds it"
                  : lock->owner == self  ? "it holds it"
                                         : mention(lock->owner->number) + " holds it");
  }
  for (const thread* someone : engine_.live()) {
    if (someone == self || !is_inside(someone->next.on)) continue;
    const bool is_ready = someone->can_run();
    in_use(*someone->next.on,
           mention(someone->number) + (is_ready ? " is about to use it" : " waits on it"),
           is_ready && end != fate::destroyed);
  }
  return is_unused;
}

}  // namespace tidypool::scheduler
