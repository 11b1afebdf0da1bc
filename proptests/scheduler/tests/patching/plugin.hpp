#pragma once

// Locks that are made of inline atomics, in code that is not instrumented.

extern "C" {
void plugin_lock(int* word);
void plugin_unlock(int* word);
/// As most spin locks do it.
void plugin_unlock_by_a_plain_store(int* word);
}
