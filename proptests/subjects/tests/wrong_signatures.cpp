// Must not compile. Each subject has one mistake.

#include <tidypool/check/executor.hpp>

struct sound {
  explicit sound(std::size_t);
  bool submit(std::function<void()>);
};
struct no_workers {
  bool submit(std::function<void()>);
};
struct void_submit : sound {
  using sound::sound;
  void submit(std::function<void()>);
};
struct timed_wait : sound {
  using sound::sound;
  bool await_termination(int seconds);
};
struct counts_its_queue : sound {
  using sound::sound;
  int shutdown_now();
};
struct unnamed_operations : sound {
  using sound::sound;
  std::vector<std::function<void()>> operations();
};
struct contract_of_each_pool : sound {
  using sound::sound;
  tidypool::check::contract contract{.fifo = true};
};

void check() {
  tidypool::check::executor<no_workers>();
  tidypool::check::executor<void_submit>();
  tidypool::check::executor<timed_wait>();
  tidypool::check::executor<counts_its_queue>();
  tidypool::check::executor<unnamed_operations>();
  tidypool::check::executor<contract_of_each_pool>();
}
