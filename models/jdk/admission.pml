/* addWorker and execute. */

/* Once shut down, a new worker may only come to serve the queue. Reading ctl and the queue
   together loses nothing: if the state moves on between the two, the swap fails anyway. */
#define may_reserve(with_task) \
  (state == RUNNING || \
   (state == SHUTDOWN && (with_task -> without(admission_check) : queued > 0)))

/* The second look, under main_lock. `mended` is the whole mend for the stranded task. */
#define may_start(with_task) \
  (state == RUNNING || (state == SHUTDOWN && (!with_task || mended)) || without(start_recheck))

inline join_count() {
  count++;
  printf("%d reserves a worker: count %d\n", _pid, count);
  promise(within_max_size, count <= max_size);
  promise(terminated_means_no_workers, state < TIDYING)
}

inline leave_count() {
  count--;
  printf("%d lowers the count to %d\n", _pid, count)
}

#define in_use(thread) ((workers & (1 << thread)) || !worker[FIRST_THREAD + thread]@done)

/* Joins the worker set and starts the thread. One step: a STARTING worker is left alone. */
inline start_thread(with_task) {
  do
  :: thread < THREADS && in_use(thread) -> thread++
  :: else -> break
  od;
  enough_threads = (thread < THREADS); assert(enough_threads);
  printf("%d starts worker %d\n", _pid, FIRST_THREAD + thread);
  has_first_task[thread] = with_task;
  worker_lock[thread] = (without(starting_lock) -> IDLE : STARTING);
  workers = workers | (1 << thread);
  thread = 0
}

/* Goes to the caller's `done` if a worker started, and returns if none did. */
inline add_worker(with_task, bound) {
  do
  :: atomic {
       if
       :: may_reserve(with_task) && count < bound ->
          if
          :: state == RUNNING && !without(packed_word) && !without(reservation_swap) ->
             join_count(); goto start  /* Read and swap, retried until they agree, are one step. */
          :: else -> saw_shutdown = (state == SHUTDOWN)
          fi
       :: else -> break
       fi
     }
     atomic {  /* The swap. By now the queue may be empty. */
       if
       :: (state == (saw_shutdown -> SHUTDOWN : RUNNING) || without(packed_word)) &&
          (count < bound || without(reservation_swap)) ->
          saw_shutdown = false; join_count()
       :: else -> saw_shutdown = false; goto again
       fi
     }
start:
     atomic {
       main_lock_open;
       if
       :: may_start(with_task) ->
          promise(no_admission_after_shutdown, !(with_task && late));
          start_thread(with_task); goto done
       :: !may_start(with_task) || factory_fails ->
          /* addWorkerFailed. The same step, since a refusal stays one as the state advances. */
          printf("%d gives its reservation up\n", _pid);
          leave_count();
          if
          :: without(failed_start_tidies) -> break
          :: else -> main_lock = _pid
          fi
       fi
     }
     try_terminate();
     break;
again:
  od
}

/* Entered at the top, at `offer` or at `grow`, as the submitter's first look at ctl decides.
   Goes to `done` if the task is accepted. */
inline execute() {
  add_worker(true, core_size);
  atomic {
    if
    :: state == RUNNING -> goto offer
    :: else -> goto grow
    fi
  }
offer:
  atomic {
    if
    :: queued < capacity ->
       printf("%d queues its task\n", _pid);
       promise(no_admission_after_shutdown, !late);
       queued++; removable[_pid] = true
    :: else -> goto grow
    fi
  }
  atomic {  /* The second look: the pool may have shut down, or lost its last worker. */
    no_workers = (count == 0 && !without(empty_pool_recheck));
    if
    :: state != RUNNING && !without(shutdown_recheck)
    :: else -> removable[_pid] = false; goto stays_queued
    fi
  }
  atomic {  /* remove(task) */
    if
    :: removable[_pid] ->
       printf("%d takes its task back\n", _pid);
       queued--; removable[_pid] = false; removed = true
    :: else -> removed = without(reject_only_if_removed)
    fi;
    no_workers = no_workers && !removed;
    if
    :: without(remove_tidies) -> goto stays_queued
    :: else
    fi
  }
  try_terminate();
stays_queued:
  if
  :: removed -> removed = false; goto rejected
  :: no_workers -> no_workers = false; add_worker(false, max_size); goto done
  :: else -> goto done
  fi;
grow:
  add_worker(true, max_size)
}
