package tidypool.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.DAYS;

import java.io.OutputStream;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import tidypool.logger.LoggedExecutor;

/** Holds the logger's output, on each kind of executor, against the tidypool command. */
public final class LoggerTest {
  private static String tidypool;

  /** Takes the path of the command. */
  public static void main(String[] args) throws Exception {
    tidypool = args[0];
    Thread.currentThread().setName("a \"main\"\n\\ thread");
    expect(0, crowd(full(new ThreadPoolExecutor.AbortPolicy()), false), "\"rejected\"");
    expect(0, crowd(full(new ThreadPoolExecutor.CallerRunsPolicy()), false), "\"ran_in_caller\"");
    expect(0, crowd(full(new ThreadPoolExecutor.DiscardPolicy()), false), "\"discarded\"");
    expect(0, crowd(full(new ThreadPoolExecutor.DiscardOldestPolicy()), false), "\"dropped\"");
    expect(0, crowd(full((task, pool) -> new Thread(task).start()), false), "\"rejected\"");
    expect(0, crowd(Executors.newSingleThreadExecutor(), true), "\"result\":[2, 3]");
    expect(0, crowd(Executors.newScheduledThreadPool(1), true), "\"result\":null");
    expect(0, crowd(Executors.newWorkStealingPool(1), true), "\"result\":null");
    expect(0, crowd(Executors.newCachedThreadPool(), false), "\"end\"");
    expect(0, submitLate(), "\"discarded\"");
    expect(0, forkAndJoin(), "\"result\":null");
    // A subclass that loses its queue at shutdown.
    expect(1, crowd(new ThreadPoolExecutor(1, 1, 1, DAYS, new ArrayBlockingQueue<>(2)) {
      @Override
      public void shutdown() {
        getQueue().clear();
        super.shutdown();
      }
    }, false), "\"accepted\"");
  }

  private static ExecutorService full(RejectedExecutionHandler policy) {
    return new ThreadPoolExecutor(1, 1, 1, DAYS, new ArrayBlockingQueue<>(1), policy);
  }

  private static String submitLate() throws Exception {
    StringBuffer log = new StringBuffer();
    ExecutorService pool = new LoggedExecutor(
        new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.CallerRunsPolicy()),
        line -> log.append(line).append('\n'));
    pool.shutdown();
    pool.execute(() -> { });
    pool.awaitTermination(1, DAYS);
    return log.toString();
  }

  /** The only worker waits for a subtask; then a task is queued as the pool stops. */
  private static String forkAndJoin() throws Exception {
    StringBuffer log = new StringBuffer();
    ExecutorService nested = new LoggedExecutor(new ForkJoinPool(1), line -> { });
    final int answer = nested.submit(() -> nested.submit(() -> 42).get()).get();
    ExecutorService pool =
        new LoggedExecutor(new ForkJoinPool(1), line -> log.append(line).append('\n'));
    Semaphore begun = new Semaphore(0);
    Semaphore gate = new Semaphore(0);
    pool.execute(() -> {
      begun.release();
      gate.acquireUninterruptibly();
    });
    begun.acquire();
    final Future<Integer> queued = pool.submit(() -> 1);
    pool.shutdownNow();
    gate.release();
    if (answer != 42 || !pool.awaitTermination(1, DAYS) || !queued.isCancelled()) {
      throw new AssertionError("the wrapper changed what the executor does");
    }
    return log.toString();
  }

  /** Holds a worker, submits two more tasks, and shuts down. Returns the log. */
  private static String crowd(ExecutorService executor, boolean stop) throws Exception {
    StringBuffer log = new StringBuffer();
    ExecutorService pool = new LoggedExecutor(executor, line -> log.append(line).append('\n'));
    Semaphore begun = new Semaphore(0);
    Semaphore gate = new Semaphore(0);
    final Future<Integer> held = pool.submit(() -> {
      begun.release();
      gate.acquireUninterruptibly();
      return 42;
    });
    begun.acquire();
    try {
      pool.execute(() -> { });
      pool.execute(() -> { });
    } catch (RejectedExecutionException expected) {
      // It is in the log.
    }
    if (stop) {
      pool.shutdownNow();
    } else {
      pool.shutdown();
    }
    gate.release();
    if (held.get() != 42 || !pool.awaitTermination(1, DAYS)) {
      throw new AssertionError("the wrapper changed what the executor does");
    }
    return log.toString();
  }

  private static void expect(int exitCode, String log, String part) throws Exception {
    Process check = new ProcessBuilder(tidypool, "check", "-").inheritIO()
        .redirectInput(ProcessBuilder.Redirect.PIPE).start();
    try (OutputStream input = check.getOutputStream()) {
      input.write(log.getBytes(UTF_8));
    }
    if (check.waitFor() != exitCode || !log.contains(part)) {
      System.err.println("expected exit code " + exitCode + " and " + part + " of:\n" + log);
      System.exit(1);
    }
  }
}
