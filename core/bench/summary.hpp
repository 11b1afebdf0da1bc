#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace bench {

// Collects the runs named WORKLOAD/POOL, and compares the pools on each workload.
class summary : public benchmark::BenchmarkReporter {
 public:
  // A pool that is not a rival is shown, but the ratio is not taken against it.
  void expect(const std::string& workload, const std::string& pool, bool is_rival);
  void draw_chart(std::ostream& out) const;

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  struct entry {
    std::string pool;
    bool is_rival;
  };
  struct row {
    std::string workload;
    std::vector<entry> entries;
  };
  struct result {
    std::string pool;
    bool is_rival;
    double median, spread;
  };

  std::vector<result> results(const row& of) const;

  std::vector<row> rows_;
  std::map<std::string, std::vector<double>> samples_;
};

}  // namespace bench
