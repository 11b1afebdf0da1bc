// Reads Linux's cgroups, of either version, from where systemd and containers mount them.
#include <algorithm>
#include <fstream>
#include <locale>

#include "platform.hpp"

namespace tidypool::detail {
namespace {

// The program's locale might take the space between two numbers for part of one.
std::ifstream numbers_in(const std::string& path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  return file;
}

// "No limit" is written as `max` in version 2, and as -1 in version 1.
std::size_t quota_of_cgroup(const std::string& folder, bool is_version_2) {
  long long quota = 0;
  long long period = 0;
  if (is_version_2) {
    numbers_in(folder + "/cpu.max") >> quota >> period;
  } else if (numbers_in(folder + "/cpu.cfs_quota_us") >> quota; quota > 0) {
    numbers_in(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<std::size_t>((quota - 1) / period + 1) : SIZE_MAX;
}

}  // namespace

std::size_t cpu_quota(const std::string& root) {
  std::size_t tightest = SIZE_MAX;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, path;
       getline(getline(getline(groups, number, ':'), controllers, ':'), path);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // A container may be told its path on the host, and have its own cgroup mounted as the top.
    for (;; path.resize(path.rfind('/'))) {
      if (!path.ends_with('/')) {
        tightest = std::min(tightest, quota_of_cgroup(mount + path, is_version_2));
      }
      if (!path.starts_with('/')) break;
    }
  }
  return tightest;
}

}  // namespace tidypool::detail
