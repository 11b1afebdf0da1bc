package tidypool.logger;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Wraps any ExecutorService, and logs its calls and tasks for {@code tidypool check}. Copy this
 * file into your project: it needs Java 8 and nothing else.
 *
 * <pre>{@code
 * PrintStream log = new PrintStream("run.jsonl");
 * ExecutorService pool = new LoggedExecutor(Executors.newFixedThreadPool(4), log::println);
 * }</pre>
 *
 * <p>Wrap the executor while it is new, and make every later call through the wrapper.
 */
public final class LoggedExecutor extends AbstractExecutorService {
  // Two threads may have one name, and a task may rename its thread.
  private static final AtomicLong THREADS = new AtomicLong();
  private static final ThreadLocal<String> THREAD = ThreadLocal.withInitial(
      () -> quoted(Thread.currentThread().getName() + "#" + THREADS.incrementAndGet()));
  private static final List<Class<?>> PLAIN_QUEUES = Arrays.asList(ArrayBlockingQueue.class,
      LinkedBlockingDeque.class, LinkedBlockingQueue.class, LinkedTransferQueue.class,
      SynchronousQueue.class);

  private final ExecutorService executor;
  private final Consumer<String> lines;
  private final Object lock = new Object();
  private final AtomicLong lastName = new AtomicLong();
  // A scheduled pool shows its handler only a wrapper of its own.
  private final ThreadLocal<Task> submitting = new ThreadLocal<>();
  // A handler of your own may evict tasks, and not say which. Only then are these two filled.
  private final Set<Task> unbegun = ConcurrentHashMap.newKeySet();
  private final Set<Task> mayBeEvicted = ConcurrentHashMap.newKeySet();
  private boolean hasOwnHandler;

  /**
   * Gives each line to {@code lines}, one at a time. A ThreadPoolExecutor's rejection handler is
   * wrapped too, since nothing else shows a discard.
   */
  public LoggedExecutor(ExecutorService executor, Consumer<String> lines) {
    this.executor = executor;
    this.lines = lines;
    String config = "";
    if (executor.getClass() == ThreadPoolExecutor.class && isPlain((ThreadPoolExecutor) executor)) {
      config = ",\"config\":" + config((ThreadPoolExecutor) executor);
    }
    if (executor instanceof ThreadPoolExecutor) {
      watchRejections((ThreadPoolExecutor) executor);
    }
    lines.accept("{\"format\":1" + config + "}");
  }

  /** What you submitted, given what the executor holds. For a queue's Comparator, or a handler. */
  public static Runnable unwrap(Runnable held) {
    return held instanceof Task ? ((Task) held).work : held;
  }

  @Override
  public void execute(Runnable work) {
    execute(work, lastName.incrementAndGet());
  }

  /** Submits under a name of your own, and returns the task that the executor was given. */
  public Runnable execute(Runnable work, long name) {
    Task task = new Task(Objects.requireNonNull(work), name);
    logOnThread("call", "\"op\":\"submit\",\"task\":" + name);
    String result = "error";
    final Task outer = submitting.get();
    submitting.set(task);
    if (hasOwnHandler) {
      unbegun.add(task);
    }
    try {
      handOver(task);
      result = "accepted";
    } catch (RejectedExecutionException refusal) {
      result = "rejected";
      throw refusal;
    } finally {
      submitting.set(outer);
      task.submitter = null;
      result = task.result != null ? task.result : result;
      if (!result.equals("accepted")) {
        task.forget();
      }
      logOnThread("return", "\"op\":\"submit\",\"result\":\"" + result + "\"");
    }
    return task;
  }

  @Override
  protected <T> RunnableFuture<T> newTaskFor(Runnable work, T result) {
    return newTaskFor(Executors.callable(work, result));
  }

  /** A worker of a ForkJoinPool that waits for any other future is not replaced. */
  @Override
  @SuppressWarnings("unchecked")
  protected <T> RunnableFuture<T> newTaskFor(Callable<T> work) {
    return executor instanceof ForkJoinPool
        ? (RunnableFuture<T>) ForkJoinTask.adapt(work) : super.newTaskFor(work);
  }

  private void handOver(Task task) {
    if (!(executor instanceof ForkJoinPool && task.work instanceof ForkJoinTask)) {
      executor.execute(task);
      return;
    }
    // Its shutdownNow cancels what is queued, and that has to reach the future.
    ((ForkJoinPool) executor).execute(new RecursiveAction() {
      @Override
      protected void compute() {
        task.run();
      }

      @Override
      public boolean cancel(boolean interrupts) {
        return ((ForkJoinTask<?>) task.work).cancel(interrupts) & super.cancel(interrupts);
      }
    });
  }

  @Override
  public void shutdown() {
    call("shutdown", "", () -> {
      executor.shutdown();
      return null;
    });
  }

  @Override
  public List<Runnable> shutdownNow() {
    List<Runnable> works = new ArrayList<>();
    call("shutdown_now", "", () -> {
      // These two cancel tasks that they do not hand back.
      boolean listed =
          !(executor instanceof ForkJoinPool || executor instanceof ScheduledExecutorService);
      List<Long> names = new ArrayList<>();
      for (Runnable each : executor.shutdownNow()) {
        works.add(unwrap(each));
        if (!(each instanceof Task)) {
          listed = false;
        } else if (!((Task) each).muted) {
          names.add(((Task) each).name);
        }
      }
      return listed ? names : null;
    });
    return works;
  }

  @Override
  public boolean awaitTermination(long limit, TimeUnit unit) throws InterruptedException {
    return call("await_termination", "", () -> {
      boolean ended = executor.awaitTermination(limit, unit);
      if (ended) {
        logEvictions();
      }
      return ended;
    });
  }

  @Override
  public boolean isShutdown() {
    return executor.isShutdown();
  }

  @Override
  public boolean isTerminated() {
    return executor.isTerminated();
  }

  /** Call this from the executor's termination hook, if it has one. */
  public void terminated() {
    logEvictions();
    log("terminated", "");
  }

  /** Ends the log. Call it only if no task is running and nothing more can happen. */
  public void quiescent() {
    logEvictions();
    if (executor.isTerminated()) {
      call("await_termination", "", () -> true); // The last real wait may have timed out.
    }
    log("quiescent", "");
  }

  /** A call on the executor. Its result's toString must be JSON. */
  public interface Call<R, E extends Exception> {
    R make() throws E;
  }

  /** Logs a call that ExecutorService lacks. The arguments are JSON fields, with no braces. */
  public <R, E extends Exception> R call(String op, String arguments, Call<R, E> call) throws E {
    String named = "\"op\":" + quoted(op);
    logOnThread("call", arguments.isEmpty() ? named : named + "," + arguments);
    Object shown = "\"error\"";
    try {
      R result = call.make();
      shown = result;
      return result;
    } finally {
      logOnThread("return", named + ",\"result\":" + shown);
    }
  }

  private void watchRejections(ThreadPoolExecutor pool) {
    RejectedExecutionHandler handler = pool.getRejectedExecutionHandler();
    String policy = policy(handler);
    hasOwnHandler = policy.equals("handler");
    pool.setRejectedExecutionHandler((refused, full) -> {
      Task task = submitting.get();
      if (task == null || policy.equals("abort")) {
        handler.rejectedExecution(refused, full);
      } else if (policy.equals("discard_oldest") && !full.isShutdown()) {
        // The stock policy does just this, but keeps to itself whom it evicts.
        Runnable oldest = full.getQueue().poll();
        if (oldest instanceof Task) {
          log("dropped", ",\"task\":" + ((Task) oldest).name);
        }
        full.execute(refused);
      } else if (hasOwnHandler) {
        // What it does with the task, even if it queues it, is no longer the executor's doing.
        task.muted = true;
        task.result = "rejected";
        watchForEvictions(full, () -> handler.rejectedExecution(refused, full));
      } else {
        task.result = "discarded";
        handler.rejectedExecution(refused, full);
      }
    });
  }

  /** A task that leaves the queue while the handler runs was evicted, or a worker took it. */
  private void watchForEvictions(ThreadPoolExecutor pool, Runnable handling) {
    Set<Task> goneBefore = new HashSet<>(unbegun);
    goneBefore.removeIf(task -> task.submitter != null);
    goneBefore.removeAll(new HashSet<>(pool.getQueue()));
    try {
      handling.run();
    } finally {
      Set<Task> gone = new HashSet<>(unbegun);
      gone.removeAll(goneBefore);
      gone.removeAll(new HashSet<>(pool.getQueue()));
      mayBeEvicted.addAll(gone);
      mayBeEvicted.retainAll(unbegun);
    }
  }

  /** Once nothing more can run. A cancel is true of a task whatever else has become of it. */
  private void logEvictions() {
    synchronized (lock) {
      for (Task task : mayBeEvicted) {
        if (unbegun.remove(task)) {
          call("cancel", "\"task\":" + task.name, () -> true);
        }
      }
    }
  }

  /** Whether the config describes it. No rule covers another queue, or what a handler may do. */
  private static boolean isPlain(ThreadPoolExecutor pool) {
    return PLAIN_QUEUES.contains(pool.getQueue().getClass())
        && !policy(pool.getRejectedExecutionHandler()).equals("handler");
  }

  private static String policy(RejectedExecutionHandler handler) {
    Class<?> kind = handler.getClass();
    return kind == ThreadPoolExecutor.AbortPolicy.class ? "abort"
        : kind == ThreadPoolExecutor.CallerRunsPolicy.class ? "caller_runs"
        : kind == ThreadPoolExecutor.DiscardPolicy.class ? "discard"
        : kind == ThreadPoolExecutor.DiscardOldestPolicy.class ? "discard_oldest" : "handler";
  }

  private static String config(ThreadPoolExecutor pool) {
    int room = pool.getQueue().remainingCapacity();
    return "{\"core_size\":" + pool.getCorePoolSize()
        + ",\"max_size\":" + pool.getMaximumPoolSize()
        + ",\"queue_capacity\":" + (room == Integer.MAX_VALUE ? "null" : String.valueOf(room))
        + ",\"on_reject\":" + quoted(policy(pool.getRejectedExecutionHandler()))
        + ",\"core_timeout\":" + pool.allowsCoreThreadTimeOut() + "}";
  }

  private void logOnThread(String event, String fields) {
    log(event, ",\"thread\":" + THREAD.get() + "," + fields);
  }

  private void log(String event, String fields) {
    synchronized (lock) {
      String time = ",\"time\":\"" + Instant.now() + "\"";
      lines.accept("{\"event\":\"" + event + "\"" + fields + time + "}");
    }
  }

  private static String quoted(String text) {
    StringBuilder json = new StringBuilder("\"");
    text.codePoints().forEach(next -> {
      boolean plain = next >= ' ' && next <= '~' && next != '"' && next != '\\';
      boolean halfPair = Character.getType(next) == Character.SURROGATE;
      for (char unit : Character.toChars(halfPair ? '?' : next)) {
        json.append(plain ? String.valueOf(unit) : String.format("\\u%04x", (int) unit));
      }
    });
    return json.append('"').toString();
  }

  private final class Task implements Runnable, Comparable<Task> {
    private final Runnable work;
    private final long name;
    private volatile Thread submitter = Thread.currentThread(); // Until the submit returns.
    private volatile boolean muted;
    private String result; // Only the submitter uses it.

    Task(Runnable work, long name) {
      this.work = work;
      this.name = name;
    }

    void forget() {
      unbegun.remove(this);
      mayBeEvicted.remove(this);
    }

    /** For a PriorityBlockingQueue. */
    @Override
    @SuppressWarnings("unchecked")
    public int compareTo(Task other) {
      return ((Comparable<Runnable>) work).compareTo(other.work);
    }

    @Override
    public void run() {
      forget();
      if (muted) {
        work.run();
        return;
      }
      if (submitter == Thread.currentThread()) {
        result = "ran_in_caller";
      }
      logOnThread("start", "\"task\":" + name);
      try {
        work.run();
      } finally {
        logOnThread("end", "\"task\":" + name);
      }
    }
  }
}
