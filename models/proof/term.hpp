#pragma once

#include <z3++.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace tidypool::proof {

// Terms are made from bare constants, so their context cannot be passed in.
inline z3::context& context() {
  thread_local z3::context own;
  return own;
}

// A Z3 term that stands for a T: a Bool for bool, and otherwise an Int. A bare z3::expr converts
// to bool, so an `if` on one compiles and is wrong. An `if` on a term does not compile.
template <class T>
class term {
 public:
  term(T value = {}) : expr_(constant(value)) {}
  explicit term(z3::expr e) : expr_(std::move(e)) {}
  // Copies only: the move assignment of z3::expr 4.8.12 never releases what it overwrites.
  term(const term&) = default;
  term& operator=(const term&) = default;

  static term unknown(const std::string& name) {
    return term(std::is_same_v<T, bool> ? context().bool_const(name.c_str())
                                        : context().int_const(name.c_str()));
  }

  const z3::expr& expr() const { return expr_; }

  T value_in(const z3::model& model) const {
    const z3::expr value = model.eval(expr_, /*model_completion=*/true);
    return static_cast<T>(std::is_same_v<T, bool> ? value.is_true() : value.get_numeral_int64());
  }

  using truth = term<bool>;
  friend truth operator==(const term& a, const term& b) { return truth(a.expr_ == b.expr_); }
  friend truth operator!=(const term& a, const term& b) { return truth(a.expr_ != b.expr_); }
  friend truth operator<(const term& a, const term& b) { return truth(a.expr_ < b.expr_); }
  friend truth operator<=(const term& a, const term& b) { return truth(a.expr_ <= b.expr_); }
  friend truth operator>(const term& a, const term& b) { return b < a; }
  friend truth operator>=(const term& a, const term& b) { return b <= a; }

 private:
  static z3::expr constant(T value) {
    if constexpr (std::is_same_v<T, bool>) {
      return context().bool_val(value);
    } else {
      return context().int_val(static_cast<std::int64_t>(value));
    }
  }

  z3::expr expr_;
};

using truth = term<bool>;
using number = term<std::int64_t>;

inline truth operator!(const truth& a) { return truth(!a.expr()); }
inline truth operator&&(const truth& a, const truth& b) { return truth(a.expr() && b.expr()); }
inline truth operator||(const truth& a, const truth& b) { return truth(a.expr() || b.expr()); }

inline truth implies(const truth& a, const truth& b) {
  return truth(z3::implies(a.expr(), b.expr()));
}

inline number operator+(const number& a, const number& b) { return number(a.expr() + b.expr()); }
inline number operator-(const number& a, const number& b) { return number(a.expr() - b.expr()); }
inline number operator*(int a, const number& b) { return number(a * b.expr()); }
inline number& operator+=(number& a, const number& b) { return a = a + b; }
inline number& operator-=(number& a, const number& b) { return a = a - b; }

template <class T>
term<T> choose(const truth& condition, const term<T>& yes, const term<T>& no) {
  return z3::eq(yes.expr(), no.expr()) ? yes
                                       : term<T>(z3::ite(condition.expr(), yes.expr(), no.expr()));
}

inline number one_if(const truth& condition) { return choose(condition, number(1), number(0)); }

}  // namespace tidypool::proof
