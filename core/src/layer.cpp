#include <tidypool/detail/layer.hpp>

#include "pool.hpp"

namespace tidypool::detail {

pool_link::pool_link(const future_state& of) noexcept {
  const std::shared_ptr<pool> owner = of.whereabouts().first;
  pool_ = owner;
  identity_ = owner.get();
}

// To a forked child that lacks its threads, the pool is as good as gone.
std::shared_ptr<pool> pool_link::reach() const noexcept {
  std::shared_ptr<pool> host = pool_.lock();
  return host && !host->home.has_lost_threads() ? std::move(host) : nullptr;
}

delivery pool_link::send(errand& sent, terms asked) const noexcept {
  const auto host = reach();
  return host ? host->send(sent, asked) : delivery();
}

bool pool_link::retry() const noexcept {
  const auto host = reach();
  return host && host->retry();
}

bool pool_link::recall(errand& sent) const noexcept {
  const auto host = reach();
  return host && host->recall(sent);
}

bool pool_link::was_queued(const errand& sent) const noexcept {
  const auto host = reach();
  return host && host->was_queued(sent);
}

receipt pool_link::execute(task work) const {
  const auto host = pool_.lock();
  if (!host) throw rejected("tidypool: the pool is shut down");
  host->home.refuse_if_forked();
  return host->execute(work);
}

bool pool_link::remove(task_id id) const {
  const auto host = reach();
  return host && host->remove(id);
}

void pool_link::begin_to_close() const {
  if (const auto host = reach()) host->begin_to_close();
}

std::stop_token pool_link::shutdown_token() const {
  const std::shared_ptr<pool> host(pool_);
  host->home.refuse_if_forked();
  return host->shutdown_token();
}

void pool_link::report(std::exception_ptr error, error_source source) const noexcept {
  const auto host = reach();
  if (!host) return pool::print_error(error, source, nullptr);
  host->report_from_outside(std::move(error), source);
}

void pool_link::start_thread(const std::function<void()>& make) const {
  const auto host = pool_.lock();
  host ? host->start_thread(make) : make();
}

}  // namespace tidypool::detail
