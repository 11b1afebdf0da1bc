#pragma once

#include <optional>

#include "proptests/pools/executor/executor.hpp"
#include "proptests/pools/lockstep/oracle.hpp"

namespace tidypool::harness {

/// The model in an executor's place. With an altered rulebook, it is an executor with a fault.
class model_executor : public executor {
 public:
  /// `book` must outlive the executor.
  explicit model_executor(const model::plain_rulebook& book = model::plain_rules(),
                          abilities can = abilities::extended("the model"))
      : book_(&book), can_(std::move(can)) {}

  const abilities& can() const override { return can_; }

  reply start(const config& settings) override {
    model_.emplace(settings, *book_);
    return observe();
  }

  reply perform(const step& next) override {
    if (const auto fault = model_->objection_to(next)) throw breakdown("exception", fault->why);
    return {model_->predict(next), true};
  }

  reply observe() override { return {model_->observe(), true}; }

 private:
  const model::plain_rulebook* book_;
  abilities can_;
  std::optional<oracle> model_;
};

}  // namespace tidypool::harness
