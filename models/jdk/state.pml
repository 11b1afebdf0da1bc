/* The settings, the pool's variables, and the promises. */

c_decl {
\#include "settings.h"
}

/* The C functions' names are in parentheses because Spin takes any call for a side effect. */
byte core_size     = c_expr { (setting)("core_size", 2) };
byte max_size      = c_expr { (setting)("max_size", 2) };
byte capacity      = c_expr { (setting)("capacity", 3) };  /* At least 1: no hand-off. */
byte tasks         = c_expr { (setting)("tasks", 3) };
bool core_timeout  = c_expr { (setting)("core_timeout", 0) };
bool tasks_throw   = c_expr { (setting)("tasks_throw", 0) };
bool factory_fails = c_expr { (setting)("factory_fails", 0) };
bool mended        = c_expr { (setting)("mended", 1) };  /* 0: as the JDK ships it. */

/* True in a run that takes this mechanism away. To read the algorithm, read it as false. */
#define without(mechanism) c_expr { (is_removed)(#mechanism) }

#define SUBMITTERS 2  /* Processes 1 and 2. Process 3 shuts the pool down. */
#define THREADS    4  /* Processes 4 to 7. More than max_size: a thread outlives its count. */
#define FIRST_THREAD (SUBMITTERS + 2)
#define NOBODY     0

#define RUNNING    0
#define SHUTDOWN   1
#define STOP       2
#define TIDYING    3
#define TERMINATED 4

/* The two halves of the atomic word `ctl`: one step may read or swap both. */
byte state = RUNNING;
byte count;

byte main_lock = NOBODY;  /* Its owner. It is reentrant. */
byte workers;             /* The worker set, a bit for each thread. Guarded by main_lock. */

#define main_lock_open (main_lock == NOBODY || main_lock == _pid)
inline unlock_if_held() { main_lock = (main_lock == _pid -> NOBODY : main_lock) }

#define STARTING (-1)
#define IDLE     0
#define BUSY     1

short worker_lock[THREADS];
bool interrupted[THREADS];
bool has_first_task[THREADS];

/* The queue is a count, and gives its tasks out in any order. A task has a name only while its
   submitter may still take it back. */
byte queued;
bool removable[SUBMITTERS + 1];

inline dequeue() {
  if
  :: removable[1] -> removable[1] = false
  :: removable[2] -> removable[2] = false
  :: queued > removable[1] + removable[2]
  fi;
  queued--
}

/* What follows is for the promises alone: the algorithm never reads it. */

byte owed;  /* Tasks that were submitted, and have not yet run, been handed back or been refused. */
bool shutdown_returned, stop_returned;

hidden byte no_task_lost, runs_at_most_once, no_admission_after_shutdown,
            terminated_means_no_workers, terminates, terminated_once, state_only_advances,
            shutdown_spares_tasks, stop_interrupts_tasks, within_max_size, queue_is_served,
            hook_before_tidying,  /* onShutdown returns before terminated() begins. */
            enough_threads;       /* THREADS never holds the algorithm back. */

/* Asserts through a variable, so that Spin's report gives the promise's name. */
#define promise(name, holds) name = ((holds) || c_expr { (is_waived)(#name) }); assert(name)

inline settle(how_many) {
  promise(runs_at_most_once, owed >= how_many);
  owed = owed - how_many
}
