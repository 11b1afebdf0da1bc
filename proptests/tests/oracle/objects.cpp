#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <cstdlib>

#include "proptests/tests/oracle/vocabulary.hpp"

namespace tidypool::reality {

conduit::conduit(kind made, bool blocks) {
  const int flags = blocks ? 0 : O_NONBLOCK;
  int ends[2] = {-1, -1};
  if (made == pipe && pipe2(ends, flags) != 0) std::abort();
  if (made == sockets && socketpair(AF_UNIX, SOCK_STREAM | flags, 0, ends) != 0) std::abort();
  if (made == event) ends[1] = dup(ends[0] = eventfd(0, flags));
  out.number = ends[0];
  in.number = ends[1];
}

void conduit::put(std::uint64_t word) const {
  if (write(in.number, &word, sizeof word) != sizeof word) std::abort();
}

std::uint64_t conduit::take() const {
  std::uint64_t word = 0;
  return read(out.number, &word, sizeof word) == sizeof word ? word : 0;
}

any_atomic::any_atomic(draft& code, std::string name)
    : name_(std::move(name)),
      size_(std::size_t{1} << code.below(5)),
      initial_(code.among({0, 1, 7, 100})),
      place_(code.add<widest>(widest{initial_})) {}

template <class T>
std::uint64_t any_atomic::operate_as(void* address, operation does, int order,
                                     std::uint64_t value) const {
  T* const at = static_cast<T*>(address);
  const auto wanted = static_cast<T>(T(initial_) + T(value));
  auto found = static_cast<T>(initial_);
  if (does == load) found = __atomic_load_n(at, order);
  // A compiler that does not know the order makes it seq_cst, and the processor would show nothing.
  if (does == store && order == __ATOMIC_RELAXED) __atomic_store_n(at, wanted, __ATOMIC_RELAXED);
  if (does == store && order == __ATOMIC_RELEASE) __atomic_store_n(at, wanted, __ATOMIC_RELEASE);
  if (does == store && order == __ATOMIC_SEQ_CST) __atomic_store_n(at, wanted, __ATOMIC_SEQ_CST);
  if (does == exchange) found = __atomic_exchange_n(at, wanted, order);
  if (does == add) found = __atomic_fetch_add(at, static_cast<T>(value), order);
  if (does == exchange_if)
    __atomic_compare_exchange_n(at, &found, wanted, false, order, __ATOMIC_RELAXED);
  return static_cast<std::uint64_t>(found) - initial_;
}

std::uint64_t any_atomic::operate(const actor& self, operation does, int order,
                                  std::uint64_t value) const {
  void* const at = &place_.in(self);
  return size_ == 1   ? operate_as<std::uint8_t>(at, does, order, value)
         : size_ == 2 ? operate_as<std::uint16_t>(at, does, order, value)
         : size_ == 4 ? operate_as<std::uint32_t>(at, does, order, value)
         : size_ == 8 ? operate_as<std::uint64_t>(at, does, order, value)
                      : operate_as<widest>(at, does, order, value);
}

std::string any_atomic::describe(operation does, int order) const {
  constexpr const char* verbs[] = {"loads", "stores", "exchanges", "adds to",
                                   "compares and exchanges"};
  constexpr const char* orders[] = {"relaxed", "", "acquire", "release", "acq_rel", "seq_cst"};
  return std::string(verbs[does]) + ' ' + name_ + " (" + orders[order] + "; " +
         std::to_string(size_) + " bytes, at first " + std::to_string(initial_) + ')';
}

}  // namespace tidypool::reality
