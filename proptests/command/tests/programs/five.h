// What the five tests of each framework's program do. Each returns whether all is well.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

int adds_up_soundly(void);
int adds_up_with_a_gap(void);
int locks_in_both_orders(void);

#ifdef __cplusplus
}
#endif
