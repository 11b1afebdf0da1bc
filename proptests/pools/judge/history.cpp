#include "proptests/pools/judge/history.hpp"

#include <utility>

namespace tidypool::history {

void record::hand_back(id thread, std::vector<id> tasks) {
  ret(thread, op::shutdown_now);
  events.back().value = static_cast<std::int32_t>(lists.size());
  lists.push_back(std::move(tasks));
}

std::span<const id> record::handed_back(const event& returned) const {
  if (returned.kind != kind::ret || returned.op != op::shutdown_now || returned.value < 0)
    return {};
  return lists[static_cast<std::size_t>(returned.value)];
}

std::string record::thread_name(id thread) const {
  return thread < thread_names.size() ? thread_names[thread] : std::to_string(thread);
}

std::string record::task_name(id task) const {
  return task < task_names.size() ? task_names[task] : std::to_string(task);
}

std::size_t record::line_of(std::size_t index) const {
  if (index < inferred) return 0;
  return events[index].line != 0 ? events[index].line : index + 2;  // The header is line 1.
}

std::string record::line_name(std::size_t index) const {
  return index < inferred ? "earlier" : std::to_string(line_of(index));
}

}  // namespace tidypool::history
