#pragma once

// The one interface to whatever takes a program's calls: the shipped pool, a C++ subject, a driver
// or the model.

#include <functional>
#include <stdexcept>

#include "proptests/pools/program/abilities.hpp"

namespace tidypool::harness {

using seconds = std::chrono::duration<double>;
using clock = std::chrono::steady_clock;
using work = std::function<void()>;

inline constexpr seconds default_timeout{10};

struct reply {
  observation seen{};
  bool settled = false;  // Nothing will change before the next step.
  work leftovers{};      // Owns the tasks that were handed back, and runs them if they are to run.
};

inline reply answer(reading value) { return {{{field::result, std::move(value)}}}; }
inline reply answer(result value) { return answer(std::string(name(value))); }

/// An executor gave no reply that can be compared.
class breakdown : public std::runtime_error {
 public:
  /// `kind` is what a report lists as broken: "crash", "deadlock" or "exception".
  breakdown(const char* kind, const std::string& what) : std::runtime_error(what), kind_(kind) {}
  const char* kind() const { return kind_; }

 private:
  const char* kind_;
};

/// In lock step the calls are the requests of the driver protocol, and may throw a `breakdown`.
class executor {
 public:
  virtual ~executor() = default;

  virtual const abilities& can() const = 0;
  /// Lets go of the old pool and makes a new one.
  virtual reply start(const config&) = 0;
  virtual reply perform(const step&) = 0;
  virtual reply observe() { return {}; }
  /// Ends the pool, so that a failure's damage does not reach the next program.
  virtual void stop() {}

  /// How long each of the calls above may take.
  virtual void set_timeout(seconds) {}
  /// The call as a report shows it.
  virtual std::string spelling(const step& call) const { return describe(call); }
  /// A pool may list a task by an id of its own, before its submitter has learnt that id.
  virtual std::optional<task> task_with_id(task id) { return id; }
};

/// What an executor in this process needs from whoever runs it.
class host {
 public:
  virtual work body_of(const step& submit) = 0;
  virtual void dropped(task /*id*/) {}
  virtual void terminated(count /*workers*/) {}

 protected:
  ~host() = default;
};

}  // namespace tidypool::harness
