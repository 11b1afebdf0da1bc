// Must not compile. Each line with a comment has one mistake, which must give one error.

#include <tidypool/check/linearizable.hpp>

namespace check = tidypool::check;

struct cell {
  void set(int);
  int get();
};
struct sized {
  explicit sized(int);
};

void mistakes() {
  check::structure<cell, int> spec;
  spec.call("set", &cell::set, [](int&) {}).only_in("writer");              // No int.
  spec.call("get", &cell::get, [](int&) {}).may_give(0);                    // No result.
  spec.call("get", &cell::get, [](int& m) { return m; }).may_give("none");  // No int.
  spec.call("get", &cell::get, [](int& m) { return m; }).waits_until([] {
    return 1;
  });                                                               // No model.
  check::structure<sized, int> unmade;                              // No size.
  check::structure<sized, int> boxed([] { return new sized(1); });  // A pointer.
  check::structure<cell, cell> incomparable;                        // No ==.
}
