#pragma once

#include <pthread.h>

#include "proptests/scheduler/engine/engine.hpp"

namespace tidypool::scheduler {

// The halves of locking and unlocking, for a condition wait.

/// The step that takes the mutex.
intent intent_to_lock(const entry&, pthread_mutex_t*);

/// Takes the mutex, once that step has been reached.
void take_mutex(const entry&, pthread_mutex_t*);

/// Lets the mutex go, with no scheduling point. Returns an error number.
int release_mutex(const entry&, pthread_mutex_t*);

}  // namespace tidypool::scheduler
