// pool_bench [Google Benchmark's flags] [CHART.svg]
#include <cstdio>
#include <fstream>

#include "layers.hpp"
#include "summary.hpp"

namespace bench {
namespace {

summary table;

void add(const std::string& workload, const std::string& pool, bool is_rival,
         const std::function<double()>& cost) {
  table.expect(workload, pool, is_rival);
  const auto measure = [cost](benchmark::State& state) {
    while (state.KeepRunning()) state.SetIterationTime(cost() / 1e9);
  };
  benchmark::RegisterBenchmark((workload + "/" + pool).c_str(), measure)
      ->Iterations(1)
      ->UseManualTime();
}

template <class... Peers>
void add_against(const std::string& workload, auto cost) {
  add(workload, ours::name, false, [=] { return cost.template operator()<ours>(); });
  (add(workload, Peers::name, true, [=] { return cost.template operator()<Peers>(); }), ...);
}

void add_race(const std::string& workload, auto cost) {
  add_against<textbook, asio_pool, glib_pool, tbb_arena>(workload, cost);
}

// What spinning and bookkeeping could make worse is held against the pool that does neither.
void add_guard(const std::string& workload, auto cost) { add_against<textbook>(workload, cost); }

double jdk_empty_tasks(int producers) {
  const std::string command =
      "java -cp '" TIDYPOOL_JDK_PEER "' JdkPeer " + std::to_string(producers);
  const std::unique_ptr<FILE, int (*)(FILE*)> peer(popen(command.c_str(), "r"), pclose);
  double cost = 0;
  if (!peer || std::fscanf(peer.get(), "%lf", &cost) != 1) throw std::runtime_error(command);
  return cost;
}

void add_races() {
  const std::string one = "empty tasks, one producer";
  add_race(one, []<class Pool> { return empty_tasks<Pool>(2, 1); });
  add(one, "JDK", false, [] { return jdk_empty_tasks(1); });
  add(one, "locked push and pop", false, locked_push_and_pop);
  const std::string four = "empty tasks, four producers";
  add_race(four, []<class Pool> { return empty_tasks<Pool>(2, 4); });
  add(four, "JDK", false, [] { return jdk_empty_tasks(4); });
  add_race("tasks of 1 µs", []<class Pool> { return microsecond_tasks<Pool>(); });
  add_race("a tree: each task submits two", []<class Pool> { return tree<Pool>().cost(); });
  add_race("one producer, 64 workers", []<class Pool> { return empty_tasks<Pool>(64, 1); });
  add_race("submit().get(), median", []<class Pool> { return round_trip<Pool>(); });
}

void add_layers() {
  add_against<tbb_arena>("layers: fork and join", []<class Pool> { return joined_tree<Pool>(); });
  add_against<tbb_arena>("layers: parallel_for, bodies of 1 µs",
                         []<class Pool> { return microsecond_loop<Pool>(); });
  add_against<asio_pool>("layers: set and cancel a timer, equal delays",
                         []<class Pool> { return set_and_cancel<Pool>(false); });
  add_against<asio_pool>("layers: set and cancel a timer, random delays",
                         []<class Pool> { return set_and_cancel<Pool>(true); });
}

void add_guards() {
  add_guard("waking a worker, median", []<class Pool> { return wake_latency<Pool>(0.5); });
  add_guard("waking a worker, 99%", []<class Pool> { return wake_latency<Pool>(0.99); });
  add_guard("create, run one task, destroy", []<class Pool> { return life_cycle<Pool>(); });
  add_guard("CPU a second, 64 idle workers", []<class Pool> { return idle_cpu<Pool>(); });
  add_guard("CPU a task, at 1,000 a second", []<class Pool> { return trickle_cpu<Pool>(); });
  add_guard("empty tasks, pinned to one core", []<class Pool> { return on_one_core<Pool>(); });
}

void add_scaling() {
  for (const std::size_t tasks : {100'000, 1'000'000, 10'000'000}) {
    add("queue, then run", std::to_string(tasks) + " tasks", false, [=] { return backlog(tasks); });
  }
  for (const std::size_t tasks : {10'000, 100'000, 1'000'000}) {
    add("cancel, in random order", std::to_string(tasks) + " tasks", false,
        [=] { return cancel_in_any_order(tasks); });
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  bench::add_races();
  bench::add_layers();
  bench::add_guards();
  bench::add_scaling();
  benchmark::RunSpecifiedBenchmarks(&bench::table);
  if (argc > 1) {
    std::ofstream chart(argv[1]);
    bench::table.draw_chart(chart);
  }
}
