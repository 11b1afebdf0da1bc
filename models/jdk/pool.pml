/* Java 8's ThreadPoolExecutor, under every interleaving of two submitters, a thread that shuts
 * the pool down, and the workers. docs/shutdown.md has the results, and how to run it.
 *
 * How to read it:
 * - Each `atomic` block is one step, and other threads may run between any two. A step reads or
 *   writes ctl, the queue or one worker, and may take main_lock before and release it after. A
 *   comment says why wherever a step does more.
 * - A goto or break out of a block ends the step.
 * - `without(x)` is false, but in the run that shows what mechanism x is for.
 * - Locals such as saw_stop hold what a thread remembers of ctl. Each is wiped after its last
 *   use, so that states with the same future are stored once.
 * - promise() and printf() only watch.
 */

#include "state.pml"
#include "termination.pml"
#include "admission.pml"
#include "worker.pml"

proctype submitter(byte tasks_left) {
  byte thread;
  bool saw_shutdown, saw_stop, saw_workers, late, no_workers, removed;

done:
  atomic {  /* execute's first look at ctl. */
    tasks_left > 0;
    tasks_left--; owed++;
    late = shutdown_returned;  /* For the promises alone. */
    if
    :: count < core_size -> goto below_core
    :: count >= core_size && state == RUNNING -> goto offer
    :: else -> goto grow
    fi
  }
below_core:
  execute();
rejected:
  atomic { printf("%d has its task rejected\n", _pid); settle(1); late = false; goto done }
}

/* Calls shutdown, shutdownNow, both in either order, or neither. */
proctype closer() {
  byte thread, unvisited;
  bool saw_stop, saw_workers, called_shutdown;

done:
  do
  :: shutdown()
  :: shutdown_now()
  :: !(called_shutdown && stop_returned) -> break
  od
}

init {
  atomic {
    run submitter(tasks - tasks / 2); run submitter(tasks / 2); run closer();
    run worker(); run worker(); run worker(); run worker()
  }
accept_endless_run:  /* A run that never goes quiet is an acceptance cycle through here. */
  timeout;           /* No thread can move. */
  d_step {
    if
    :: state == RUNNING -> promise(queue_is_served, owed == 0)
    :: else ->
       promise(no_task_lost, owed == 0);
       promise(terminates, state == TERMINATED && workers == 0)
    fi
  }
}
