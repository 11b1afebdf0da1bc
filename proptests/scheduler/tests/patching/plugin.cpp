#include "proptests/scheduler/tests/patching/plugin.hpp"

void plugin_lock(int* word) {
  while (__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE) != 0) {
  }
}

void plugin_unlock(int* word) { __atomic_store_n(word, 0, __ATOMIC_SEQ_CST); }

void plugin_unlock_by_a_plain_store(int* word) { __atomic_store_n(word, 0, __ATOMIC_RELEASE); }
