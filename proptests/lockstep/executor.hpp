#pragma once

#include <chrono>
#include <stdexcept>
#include <string>

#include "proptests/lockstep/abilities.hpp"

namespace tidypool::lockstep {

using seconds = std::chrono::duration<double>;
using clock = std::chrono::steady_clock;

inline constexpr seconds default_timeout{10};

struct reply {
  observation seen;
  bool settled = false;  // Nothing will change before the next step.
};

/// An executor gave no reply that can be compared.
class breakdown : public std::runtime_error {
 public:
  /// `kind` is what a report lists as broken: "crash", "deadlock" or "exception".
  breakdown(const char* kind, const std::string& what) : std::runtime_error(what), kind_(kind) {}
  const char* kind() const { return kind_; }

 private:
  const char* kind_;
};

/// Something that scenarios run against. The calls are the requests of the driver protocol, and
/// any of them may throw a `breakdown`.
class executor {
 public:
  virtual ~executor() = default;

  virtual const abilities& can() const = 0;
  /// Lets go of the old pool and makes a new one.
  virtual reply start(const config&) = 0;
  virtual reply perform(const step&) = 0;
  virtual reply observe() = 0;

  /// How long each of the calls above may take.
  virtual void set_timeout(seconds) {}
  /// Called after a failure, so that its damage does not reach the next scenario.
  virtual void abandon() {}
};

}  // namespace tidypool::lockstep
