package tidypool.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.DAYS;

import java.io.OutputStream;
import java.util.Comparator;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.PriorityBlockingQueue;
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
    RejectedExecutionHandler evicts = (task, pool) -> {
      pool.getQueue().poll();
      pool.execute(task);
    };
    expect(0, crowd(full(evicts), false), "\"cancel\"");
    expect(0, crowd(full(evicts), true), "\"result\":[]");
    expect(0, queuedByHandler(), "\"quiescent\"");
    expect(0, byRank(), "{\"format\":1}");
    expect(1, crowd(losingItsQueue(2, new ThreadPoolExecutor.AbortPolicy()), false), "accepted");
    expect(1, crowd(losingItsQueue(1, (task, pool) -> { }), false), "rejected");
  }

  private static ExecutorService losingItsQueue(int room, RejectedExecutionHandler policy) {
    return new ThreadPoolExecutor(1, 1, 1, DAYS, new ArrayBlockingQueue<>(room), policy) {
      @Override
      public void shutdown() {
        getQueue().clear();
        super.shutdown();
      }
    };
  }

  /** The only wait times out, while a task runs that the handler has queued. */
  private static String queuedByHandler() throws Exception {
    StringBuffer log = new StringBuffer();
    Semaphore begun = new Semaphore(0);
    Semaphore gate = new Semaphore(0);
    ExecutorService inner = full((task, full) -> {
      gate.release(2);
      while (!full.getQueue().offer(task)) {
        Thread.yield();
      }
    });
    LoggedExecutor pool = new LoggedExecutor(inner, line -> log.append(line).append('\n'));
    for (int i = 0; i < 3; i++) {
      pool.execute(() -> {
        begun.release();
        gate.acquireUninterruptibly();
      });
    }
    begun.acquire(3);
    pool.shutdown();
    pool.awaitTermination(0, DAYS);
    gate.release();
    inner.awaitTermination(1, DAYS);
    pool.quiescent();
    return log.toString();
  }

  private static final class Ranked implements Runnable {
    private final int rank;
    private final StringBuffer order;

    Ranked(int rank, StringBuffer order) {
      this.rank = rank;
      this.order = order;
    }

    @Override
    public void run() {
      order.append(rank);
    }
  }

  /** Tasks overtake each other, so the log must not claim a config that --strict would hold. */
  private static String byRank() throws Exception {
    StringBuffer log = new StringBuffer();
    Comparator<Runnable> ranks =
        Comparator.comparing(held -> ((Ranked) LoggedExecutor.unwrap(held)).rank);
    ExecutorService pool = new LoggedExecutor(
        new ThreadPoolExecutor(1, 1, 1, DAYS, new PriorityBlockingQueue<>(4, ranks)),
        line -> log.append(line).append('\n'));
    Semaphore gate = new Semaphore(0);
    StringBuffer order = new StringBuffer();
    pool.execute(gate::acquireUninterruptibly);
    pool.execute(new Ranked(2, order));
    pool.execute(new Ranked(1, order));
    pool.shutdown();
    gate.release();
    if (!pool.awaitTermination(1, DAYS) || !order.toString().equals("12")) {
      throw new AssertionError("the wrapper changed what the executor does");
    }
    return log.toString();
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
