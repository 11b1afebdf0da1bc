#pragma once

// A structure with its types erased, as the checker sees it.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tidypool/check/explore.hpp>
#include <tidypool/check/report.hpp>

namespace tidypool::check::detail {

struct call_arguments {
  int key = 0;
  int value = 0;
};

class any_model {
 public:
  virtual ~any_model() = default;
  virtual std::unique_ptr<any_model> copy() const = 0;
  virtual bool equals(const any_model&) const = 0;
};

/// What a call on the subject gave.
class any_result {
 public:
  virtual ~any_result() = default;
  virtual std::unique_ptr<any_result> moved_to_the_heap() = 0;
  virtual std::string shown() const = 0;
};

class any_call {
 public:
  virtual ~any_call() = default;

  /// Makes the call on the subject, and at once passes its result on.
  virtual void make(void* subject, call_arguments,
                    const std::function<void(any_result&)>& on_return) = 0;
  /// These two make it on the model.
  virtual bool gives(any_model&, call_arguments, const any_result& wanted) = 0;
  virtual std::string shown_result(any_model&, call_arguments) = 0;
  virtual bool guard_holds(const any_model&, call_arguments) const = 0;
  /// Whether `may_give` has named this result.
  virtual bool excuses(const any_result&) const = 0;

  std::string name;
  std::optional<std::string> role;
  bool takes_key = false, takes_value = false, has_result = false, has_guard = false;
};

struct any_structure {
  std::function<void*()> create;
  void (*destroy)(void*) = nullptr;
  std::unique_ptr<any_model> (*start)() = nullptr;
  std::vector<std::shared_ptr<any_call>> calls;
};

report check_structure(const any_structure&, const settings&);

}  // namespace tidypool::check::detail
