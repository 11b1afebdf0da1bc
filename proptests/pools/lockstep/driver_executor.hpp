#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proptests/base/jsonl/value.hpp"
#include "proptests/pools/executor/executor.hpp"
#include "proptests/pools/lockstep/child_process.hpp"

namespace tidypool::harness {

/// An outside program that speaks the driver protocol.
class driver_executor : public executor {
 public:
  /// Starts the driver. Throws a jsonl::input_error if it cannot, or if its `hello` is bad.
  explicit driver_executor(std::vector<std::string> command, seconds timeout = default_timeout);
  ~driver_executor() override;

  const abilities& can() const override { return can_; }
  reply start(const config&) override;
  reply perform(const step&) override;
  reply observe() override;
  void set_timeout(seconds limit) override { timeout_ = limit; }
  void stop() override { process_.reset(); }

  /// For an extension with a reply of its own. What `read` throws as bad input is a `breakdown`.
  void exchange(const std::string& request, seconds limit,
                const std::function<void(const jsonl::value&)>& read);

 private:
  abilities launch();
  template <class Decode>
  auto ask(const std::string& request, seconds limit, const Decode& decode);

  std::vector<std::string> command_;
  seconds hello_timeout_;
  seconds timeout_;
  std::optional<child_process> process_;
  abilities can_;
};

}  // namespace tidypool::harness
