/* getTask, runWorker and processWorkerExit. */

#define me (_pid - FIRST_THREAD)

inline forget_ctl() { saw_shutdown = false; seen_count = 0 }

/* Goes to `has_task`, or to `exits` with the worker no longer counted. */
inline get_task() {
  atomic {
    timed = (state < STOP && (core_timeout || count > core_size));
    timed_out = timed_out && timed;
    seen_count = (timed_out -> count : 0);
    if
    :: state >= STOP -> goto give_up
    :: state == RUNNING && timed_out -> goto may_retire
    :: state == RUNNING && !timed_out -> goto wait
    :: state == SHUTDOWN -> saw_shutdown = timed_out
    fi
  }
  atomic {  /* Shut down: stay while there is work. */
    if
    :: queued == 0 || without(serve_after_shutdown) ->
       timed = false; timed_out = false; forget_ctl(); goto give_up
    :: else
    fi;
    if
    :: timed_out -> goto may_retire
    :: else -> goto wait
    fi
  }
may_retire:
  atomic {  /* The last worker stays if a task has come since it timed out. */
    if
    :: seen_count == 1 && queued > 0 && !without(last_worker_stays) ->
       timed_out = false; forget_ctl(); goto wait
    :: else -> timed = false
    fi
  }
  atomic {  /* Swap, so that two workers do not both leave as the one too many. */
    if
    :: (state == (saw_shutdown -> SHUTDOWN : RUNNING) && count == seen_count) ||
       without(retire_swap) ->
       timed_out = false; forget_ctl(); leave_count(); goto exits
    :: else -> forget_ctl(); goto needs_task
    fi
  }
wait:
  atomic {  /* take or poll. With both a task and an interrupt at hand, either may win. */
    if
    :: queued > 0 ->
       printf("%d takes a task\n", _pid);
       dequeue(); timed = false; goto has_task
    :: interrupted[me] -> interrupted[me] = false; timed = false; goto needs_task
    :: timed && queued == 0 ->
       printf("%d times out\n", _pid);
       timed = false; timed_out = true; goto needs_task
    :: timed && queued == 0 ->  /* Or keep-alive is too long to rescue anything. */
       timed = false; goto wait
    fi
  }
give_up:
  atomic { leave_count(); goto exits }
}

/* A task must start interrupted if the pool is stopping, and otherwise must not. */
inline lock_and_set_interrupt() {
  atomic {  /* Locks and reads ctl at once: a STOP in between is met by the steps below. */
    worker_lock[me] = BUSY;
    if
    :: state >= STOP -> interrupted[me] = interrupted[me] || !without(self_interrupt); goto runs
    :: else
    fi
  }
  atomic {
    if
    :: interrupted[me] && !without(clear_interrupt) ->
       printf("%d clears its flag\n", _pid);
       interrupted[me] = false
    :: else -> goto runs
    fi
  }
  /* That may have been shutdownNow's interrupt. */
  interrupted[me] = interrupted[me] || (state >= STOP && !without(stop_recheck))
}

/* The task looks at its flag once, which may be at any time while it runs. */
inline run_task() {
  printf("%d runs its task: flag %d\n", _pid, interrupted[me]);
  promise(terminated_means_no_workers, state < TIDYING);
  promise(shutdown_spares_tasks, !interrupted[me] || state >= STOP);
  promise(stop_interrupts_tasks, interrupted[me] || !stop_returned);
  settle(1)
}

/* Leaves the set, and starts a successor if the pool is short of a worker. */
inline worker_exit() {
  atomic {
    main_lock_open;
    workers = workers & ~(1 << me);
    interrupted[me] = false;
    if
    :: without(exit_tidies) -> goto replace_or_not
    :: else
    fi
  }
  try_terminate();
replace_or_not:
  atomic {
    if
    :: state >= STOP || without(replacement) -> threw = false; goto done
    :: else
    fi;
    if
    :: threw || (!core_timeout && count < core_size) -> threw = false; goto replace
    :: !threw && (core_timeout || core_size == 0) && count == 0
    :: else -> goto done
    fi
  }
  atomic {  /* No worker need stay, unless a task came while the last one left. */
    if
    :: queued == 0 -> goto done
    :: else
    fi
  }
replace:
  add_worker(false, max_size)
}

proctype worker() {
  byte thread, seen_count;
  bool saw_shutdown, saw_stop, saw_workers, timed, timed_out, threw;
  bool late;  /* Always false: only a submitter can be late. */

done:  /* No thread, until start_thread makes one here. */
  atomic {
    workers & (1 << me);
    worker_lock[me] = IDLE;
    if
    :: interrupted[me] -> interrupted[me] = false  /* Java may drop one sent before start(). */
    :: true
    fi;
    if
    :: has_first_task[me] -> has_first_task[me] = false; goto has_task
    :: else
    fi
  }
needs_task:
  get_task();
has_task:
  lock_and_set_interrupt();
runs:
  atomic {  /* The task changes nothing in the pool, so the unlock joins its step. */
    run_task();
    worker_lock[me] = IDLE;
    if
    :: true -> goto needs_task
    :: tasks_throw -> threw = true; printf("%d dies of its task's exception\n", _pid)
    fi
  }
  atomic { leave_count() }  /* Only a worker that threw is still counted. */
exits:
  worker_exit();
  goto done
}
