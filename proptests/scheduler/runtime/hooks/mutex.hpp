#pragma once

#include <pthread.h>

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {

// The halves of locking and unlocking, for a condition wait.

/// The step that takes the mutex.
intent intent_to_lock(const entry&, pthread_mutex_t*);

/// Takes the mutex, once that step has been reached. Returns an error number.
int take_mutex(const entry&, object&);

/// Lets the mutex go, with no scheduling point. Returns an error number.
int release_mutex(const entry&, pthread_mutex_t*);

/// The program ends the life of an object of any kind. False if that is in use, and lives on.
bool destroy(const entry&, const void* address, primitive);

[[noreturn]] void fail_as_destroyed(const entry&, std::string_view noun, const object&);

/// Fails the schedule unless the running thread owns the lock that it is about to unlock.
void require_owner(const entry&, std::string_view noun, const object&);

}  // namespace tidypool::scheduler
