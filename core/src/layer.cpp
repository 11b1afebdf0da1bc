#include <tidypool/detail/layer.hpp>

#include "pool.hpp"

namespace tidypool::detail {

void layer::report(const thread_pool& to, std::exception_ptr error) noexcept {
  to.pool_->report(std::move(error));
}

void layer::report(const future_state& from, std::exception_ptr error) noexcept {
  if (const auto owner = from.whereabouts().first) owner->report(std::move(error));
}

void layer::start_thread(const thread_pool& beside, const std::function<void()>& make) {
  beside.pool_->start_thread(make);
}

bool layer::admits_caller(const thread_pool& asked) {
  const pool& inside = asked.unforked();
  const locked guard(inside.mutex_);
  return inside.is_open_to_caller();
}

}  // namespace tidypool::detail
