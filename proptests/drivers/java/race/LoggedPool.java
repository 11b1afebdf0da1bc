package tidypool.race;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import tidypool.logger.LoggedExecutor;

/** A stock newFixedThreadPool(1) behind the logger, with a count of its own of stranded tasks. */
final class LoggedPool {
  private final Queue<String> lines = new ConcurrentLinkedQueue<>();
  private final Queue<Thread> workers = new ConcurrentLinkedQueue<>();
  private final AtomicInteger owed = new AtomicInteger(); // Accepted, less run or handed back.
  private final LoggedExecutor pool;

  LoggedPool(Runnable insideFactory) {
    pool = new LoggedExecutor(Executors.newFixedThreadPool(1, body -> {
      insideFactory.run();
      Thread worker = new Thread(body, "worker");
      workers.add(worker);
      return worker;
    }), lines::add);
  }

  void submit(int id) {
    try {
      pool.execute(owed::decrementAndGet, id);
      owed.incrementAndGet();
    } catch (RejectedExecutionException expected) {
      // It is in the log.
    }
  }

  void shutdown() {
    pool.shutdown();
  }

  void shutdownNow() {
    owed.addAndGet(-pool.shutdownNow().size());
  }

  /**
   * Ends the history, once the pool is shut down and every call has returned. When its threads are
   * gone nothing more can happen, so no timeout decides whether a task was stranded.
   */
  void close() throws InterruptedException {
    for (Thread worker; (worker = workers.poll()) != null; ) {
      worker.join();
    }
    pool.awaitTermination(0, TimeUnit.SECONDS);
    pool.quiescent();
  }

  /** Found by counting, so that the checker's verdict has something to be compared with. */
  boolean strandedTask() {
    return owed.get() > 0;
  }

  List<String> history() {
    return new ArrayList<>(lines);
  }
}
