#pragma once

#include <stdexcept>

namespace tidypool {

// The pool refused a task, which will never run.
class rejected : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
  rejected() : runtime_error("tidypool: the task was rejected") {}
};

// A future's task was cancelled, or destroyed before it ran.
class cancelled : public std::runtime_error {
 public:
  cancelled() : runtime_error("tidypool: the task was cancelled") {}
};

// A wait was ended by an interrupt. Throwing this cleared the task's flag.
class interrupted : public std::runtime_error {
 public:
  interrupted() : runtime_error("tidypool: the task was interrupted") {}
};

}  // namespace tidypool
