package tidypool.race;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A stock newFixedThreadPool(1) whose calls and tasks are logged as in docs/histories.md. */
final class LoggedPool {
  private static final String HEADER = "{\"format\":1,\"config\":{\"core_size\":1,\"max_size\":1,"
      + "\"queue_capacity\":null,\"on_reject\":\"abort\",\"core_timeout\":false}}";

  private final Queue<String> lines = new ConcurrentLinkedQueue<>();
  private final Queue<Thread> workers = new ConcurrentLinkedQueue<>();
  private final AtomicInteger owed = new AtomicInteger(); // Accepted, less run or handed back.
  private final ExecutorService pool;

  LoggedPool(Runnable insideFactory) {
    lines.add(HEADER);
    pool = Executors.newFixedThreadPool(1, body -> {
      insideFactory.run();
      Thread worker = new Thread(body, "worker-" + (workers.size() + 1));
      workers.add(worker);
      return worker;
    });
  }

  void submit(int id) {
    log("call", "\"op\":\"submit\",\"task\":" + id);
    try {
      pool.execute(new Task(id));
      owed.incrementAndGet();
      log("return", "\"op\":\"submit\",\"result\":\"accepted\"");
    } catch (RejectedExecutionException refusal) {
      log("return", "\"op\":\"submit\",\"result\":\"rejected\"");
    }
  }

  void shutdown() {
    log("call", "\"op\":\"shutdown\"");
    pool.shutdown();
    log("return", "\"op\":\"shutdown\"");
  }

  void shutdownNow() {
    log("call", "\"op\":\"shutdown_now\"");
    List<Integer> ids = pool.shutdownNow().stream().map(task -> ((Task) task).id).collect(toList());
    owed.addAndGet(-ids.size());
    log("return", "\"op\":\"shutdown_now\",\"result\":" + ids);
  }

  /**
   * Ends the history, once the pool is shut down and every call has returned. When its threads are
   * gone nothing more can happen, so no timeout decides whether a task was stranded.
   */
  void close() throws InterruptedException {
    for (Thread worker; (worker = workers.poll()) != null; ) {
      worker.join();
    }
    log("call", "\"op\":\"await_termination\"");
    boolean terminated = pool.awaitTermination(0, TimeUnit.SECONDS);
    log("return", "\"op\":\"await_termination\",\"result\":" + terminated);
    lines.add("{\"event\":\"quiescent\"}");
  }

  /** Found by counting, so that the checker's verdict has something to be compared with. */
  boolean strandedTask() {
    return owed.get() > 0;
  }

  List<String> history() {
    return new ArrayList<>(lines);
  }

  private void log(String event, String fields) {
    String thread = Thread.currentThread().getName();
    lines.add("{\"event\":\"" + event + "\",\"thread\":\"" + thread + "\"," + fields + "}");
  }

  private final class Task implements Runnable {
    private final int id;

    Task(int id) {
      this.id = id;
    }

    @Override
    public void run() {
      log("start", "\"task\":" + id);
      owed.decrementAndGet();
      log("end", "\"task\":" + id);
    }
  }
}
