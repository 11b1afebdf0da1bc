package tidypool.driver;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/**
 * Makes a pool's threads, and knows when none of them has a step left to take.
 *
 * <p>Thread.getState() alone cannot tell: a thread that has been woken reads as WAITING until it
 * gets a processor. So whoever wakes a worker marks it active first, and only the worker itself
 * says that it rests.
 */
final class Activity implements ThreadFactory {
  enum Status {
    ACTIVE, AT_GATE, IDLE
  }

  private final Map<Thread, Status> workers = new HashMap<>();
  private int queued; // Offered, and not yet in anybody's hands.

  @Override
  public Thread newThread(Runnable body) {
    Thread worker = new Thread() {
      @Override
      public void interrupt() {
        synchronized (Activity.this) { // One step, as seen from rest().
          wake(this);
          super.interrupt();
        }
      }

      @Override
      public void run() {
        try {
          body.run();
        } finally {
          forget(this);
        }
      }
    };
    worker.setDaemon(true);
    worker.setUncaughtExceptionHandler((thread, thrownOnRequest) -> { });
    mark(worker, Status.ACTIVE); // In lock step, every thread that is made is also started.
    return worker;
  }

  /** The calling worker is about to block, unless an interrupt is already waiting for it. */
  synchronized void rest(Status where) {
    if (!Thread.currentThread().isInterrupted()) {
      mark(Thread.currentThread(), where);
    }
  }

  synchronized void wake(Thread worker) {
    workers.replace(worker, Status.ACTIVE);
  }

  synchronized void countQueued(int change) {
    queued += change;
  }

  synchronized void awaitSettled() throws InterruptedException {
    while (workers.containsValue(Status.ACTIVE)
        || queued > 0 && workers.containsValue(Status.IDLE)) {
      wait();
    }
    // A hand-off queue accepts a task only from the moment that a worker waits inside it.
    workers.forEach((worker, status) -> {
      while (status == Status.IDLE && !isParked(worker)) {
        LockSupport.parkNanos(10_000);
      }
    });
  }

  private static boolean isParked(Thread worker) {
    Thread.State state = worker.getState();
    return state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
  }

  private synchronized void mark(Thread worker, Status status) {
    workers.put(worker, status);
    notifyAll();
  }

  private synchronized void forget(Thread worker) {
    workers.remove(worker);
    notifyAll();
  }
}
