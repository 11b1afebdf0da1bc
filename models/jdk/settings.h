// The verifier reads its settings from the environment, so that it is compiled only once.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* removed_mechanism;
static const char* only_promise;

__attribute__((constructor)) static void read_names(void) {
  removed_mechanism = getenv("without");
  only_promise = getenv("only");
}

static int setting(const char* name, int otherwise) {
  const char* text = getenv(name);
  return text ? atoi(text) : otherwise;
}

// Says so the first time, which shows that the name is a mechanism's and that the search met it.
static int is_removed(const char* mechanism) {
  static int said;
  if (!removed_mechanism || strcmp(removed_mechanism, mechanism) != 0) return 0;
  if (!said) fprintf(stderr, "took away %s\n", mechanism);
  said = 1;
  return 1;
}

static int is_waived(const char* promise) {
  return only_promise && strcmp(only_promise, promise) != 0;
}
