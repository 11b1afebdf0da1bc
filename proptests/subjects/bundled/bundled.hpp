#pragma once

// The executors that `tidypool explore --subject NAME` knows.

#include <string_view>
#include <tidypool/check/executor.hpp>
#include <vector>

namespace tidypool::subjects {

struct bundled_subject {
  std::string_view name;
  std::string_view summary;
  check::detail::subject subject;
  /// The promise that it is known to break, if any.
  std::string_view breaks{};
};

const std::vector<bundled_subject>& bundled();

/// The subject, with one more promise in its contract.
template <class Subject>
check::detail::subject promising(bool check::contract::* field) {
  check::detail::subject pool = check::detail::erase<Subject>();
  pool.contract.*field = true;
  return pool;
}

template <class Subject>
check::detail::subject with_failed_starts() {
  return promising<Subject>(&check::contract::survives_failed_starts);
}

// Each is defined only if its library was found.
std::vector<bundled_subject> asio_subjects();
std::vector<bundled_subject> glib_subjects();
std::vector<bundled_subject> poco_subjects();
std::vector<bundled_subject> libuv_subjects();
std::vector<bundled_subject> tbb_subjects();
std::vector<bundled_subject> qt_subjects();

/// Those whose runtime can be loaded.
std::vector<bundled_subject> openmp_subjects();

}  // namespace tidypool::subjects
