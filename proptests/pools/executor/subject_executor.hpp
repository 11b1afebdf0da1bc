#pragma once

#include <tidypool/check/executor.hpp>

#include "proptests/pools/executor/executor.hpp"

namespace tidypool::harness {

/// What a task throws. A pool may pass it on from any call, its destructor too.
struct task_error : std::runtime_error {
  task_error() : std::runtime_error("a task threw") {}
};

/// What programs may ask of a subject: its calls, less what only a waived promise sees through.
abilities abilities_of(const check::detail::subject&, const std::vector<std::string>& ignored);

/// Somebody's C++ executor, behind its adapter. Any thread may make any call.
class subject_executor final : public executor {
 public:
  subject_executor(const check::detail::subject& subject, host& owner)
      : subject_(subject), host_(owner), can_(abilities_of(subject, {})) {}

  const abilities& can() const override { return can_; }
  reply start(const config& settings) override {
    return pool_ = subject_.create(settings.max_size), reply();
  }
  reply perform(const step&) override;
  void stop() override;
  std::vector<check::operation> operations() { return subject_.operations(pool_); }
  static void operate(const check::operation&);

  /// Each task must first ask this, and end at once if it is true. A task that was handed back
  /// shows which it is by being called, since the pool may have wrapped it.
  static bool answers_roll_call(task);

 private:
  reply call(const step&);

  const check::detail::subject subject_;
  host& host_;
  const abilities can_;
  void* pool_ = nullptr;
};

}  // namespace tidypool::harness
