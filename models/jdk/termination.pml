/* Interrupting workers, tryTerminate, shutdown and shutdownNow. */

inline pick_from(set) {  /* Into `thread`. A hash set promises no order. */
  if
  :: set & 1 -> thread = 0
  :: set & 2 -> thread = 1
  :: set & 4 -> thread = 2
  :: set & 8 -> thread = 3
  fi
}

inline interrupt() {
  printf("%d interrupts %d\n", _pid, FIRST_THREAD + thread);
  interrupted[thread] = true
}

/* tryLock, interrupt, unlock. One step: meanwhile the worker can only wait for its lock, and
   every other interrupter waits for main_lock. */
inline interrupt_if_idle() {
  if
  :: worker_lock[thread] == IDLE || without(worker_lock) -> interrupt()
  :: else
  fi;
  thread = 0
}

inline interrupt_if_started() {
  if
  :: worker_lock[thread] != STARTING -> interrupt()
  :: else
  fi;
  thread = 0
}

/* Follows anything that may have made termination possible. A caller that holds main_lock has
   nothing more to do under it, so the last step lets it go. */
inline try_terminate() {
  do
  :: atomic {
       if
       :: state == RUNNING || state >= TIDYING -> unlock_if_held(); break
       :: state == STOP && count > 0 -> goto relay
       :: state == STOP && count == 0 -> saw_stop = true; goto tidy
       :: state == SHUTDOWN -> saw_workers = (count > 0)
       fi
     }
     atomic {
       if
       :: queued > 0 && !without(tidy_waits_for_queue) ->
          saw_workers = false; unlock_if_held(); break
       :: else ->
          if
          :: saw_workers -> saw_workers = false; goto relay
          :: else -> goto tidy
          fi
       fi
     }
relay:  /* Wake one worker. On its way out it comes here, and wakes the next. */
     atomic {
       main_lock_open;
       if
       :: workers != 0 && !without(interrupt_relay) -> pick_from(workers); interrupt_if_idle()
       :: else
       fi;
       unlock_if_held(); break
     }
tidy:  /* TIDYING, terminated(), TERMINATED. One step: no thread tells the two states apart. */
     atomic {
       main_lock_open;
       if
       :: (state == (saw_stop -> STOP : SHUTDOWN) && count == 0) || without(tidying_swap) ->
          printf("%d terminates the pool\n", _pid);
          promise(terminated_once, state < TIDYING);
          promise(terminated_means_no_workers, count == 0);
          state = TERMINATED;
          saw_stop = false; unlock_if_held(); break
       :: else -> saw_stop = false  /* Look again. */
       fi
     }
  od
}

inline advance_to(target) {
  if
  :: state < target || without(forward_only) ->
     promise(state_only_advances, state <= target);
     state = target
  :: else
  fi
}

inline visit_next() {
  pick_from(unvisited);
  unvisited = unvisited & ~(1 << thread)
}

inline shutdown() {
  atomic {
    main_lock_open && !called_shutdown;
    called_shutdown = true;
    main_lock = _pid;
    printf("%d calls shutdown\n", _pid);
    advance_to(SHUTDOWN);
    unvisited = (without(shutdown_wakes_idle) -> 0 : workers)
  }
  do
  :: atomic { unvisited != 0 -> visit_next(); interrupt_if_idle() }
  :: atomic { unvisited == 0 && main_lock == _pid && without(hook_under_lock) -> unlock_if_held() }
  :: atomic {
       unvisited == 0;
       printf("%d runs onShutdown\n", _pid);
       promise(hook_before_tidying, state < TIDYING || stop_returned);
       unlock_if_held();
       shutdown_returned = true;
       if
       :: without(shutdown_tidies) -> goto done
       :: else -> break
       fi
     }
  od;
  try_terminate()
}

inline shutdown_now() {
  atomic {
    main_lock_open && !stop_returned;
    main_lock = _pid;
    printf("%d calls shutdownNow\n", _pid);
    advance_to(STOP);
    unvisited = (without(stop_interrupts_all) -> 0 : workers)
  }
  do
  :: atomic { unvisited != 0 -> visit_next(); interrupt_if_started() }
  :: atomic {
       unvisited == 0;
       if
       :: without(drain)
       :: else ->
          printf("%d drains %d tasks\n", _pid, queued);
          settle(queued);
          queued = 0; removable[1] = false; removable[2] = false
       fi;
       unlock_if_held();
       shutdown_returned = true; stop_returned = true;
       break
     }
  od;
  try_terminate()
}
