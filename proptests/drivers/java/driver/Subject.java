package tidypool.driver;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.toList;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;

/** One scenario's pool and its gated tasks. */
final class Subject {
  private static final String[] STATES = {"RUNNING", "SHUTDOWN", "STOP", "TIDYING", "TERMINATED"};

  private final Thread submitter = Thread.currentThread();
  private final Activity activity = new Activity();
  private final Map<Integer, Task> tasks = new HashMap<>();
  private final Set<Integer> running = new ConcurrentSkipListSet<>();
  private final Set<Integer> interrupted = new ConcurrentSkipListSet<>();
  private final AtomicInteger terminatedCalls = new AtomicInteger();
  private final ThreadPoolExecutor pool;

  Subject(JsonObject config) {
    int core = config.get("core_size").getAsInt();
    int max = config.get("max_size").getAsInt();
    BlockingQueue<Runnable> queue = new WatchedQueue(queue(config.get("queue_capacity")), activity);
    pool = new ThreadPoolExecutor(core, max, 1, DAYS, queue, activity) {
      @Override
      protected void terminated() {
        terminatedCalls.incrementAndGet();
      }
    };
    pool.allowCoreThreadTimeOut(config.get("core_timeout").getAsBoolean());
    RejectedExecutionHandler policy = policy(config.get("on_reject").getAsString());
    pool.setRejectedExecutionHandler((task, executor) -> {
      // A discard is silent. Only DiscardOldestPolicy submits again, and only before shutdown.
      boolean retried = policy instanceof ThreadPoolExecutor.DiscardOldestPolicy;
      if (!retried || executor.isShutdown()) {
        ((Task) task).admission = "discarded";
      }
      policy.rejectedExecution(task, executor);
    });
  }

  /** Carries out one step, and returns its result or null. */
  Object apply(String op, JsonObject step) throws InterruptedException {
    switch (op) {
      case "submit":
        return submit(new Task(step));
      case "remove":
        return pool.remove(tasks.get(step.get("task").getAsInt()));
      case "shutdown_now":
        return ids(pool.shutdownNow());
      case "shutdown":
        pool.shutdown();
        return null;
      case "finish":
        tasks.get(step.get("task").getAsInt()).finish(step.get("ending").getAsString());
        return null;
      case "expire":
        pool.setKeepAliveTime(1, NANOSECONDS);
        activity.awaitSettled();
        pool.setKeepAliveTime(1, DAYS);
        return null;
      case "observe":
        return null;
      default:
        return adjust(pool, op, step);
    }
  }

  /** Makes one of the calls that concern workers and no task, and returns its result or null. */
  static Object adjust(ThreadPoolExecutor pool, String op, JsonObject step) {
    switch (op) {
      case "prestart_one":
        return pool.prestartCoreThread();
      case "prestart_all":
        return pool.prestartAllCoreThreads();
      case "set_core_size":
        pool.setCorePoolSize(step.get("value").getAsInt());
        return null;
      case "set_max_size":
        pool.setMaximumPoolSize(step.get("value").getAsInt());
        return null;
      case "set_core_timeout":
        pool.allowCoreThreadTimeOut(step.get("value").getAsBoolean());
        return null;
      default:
        throw new IllegalArgumentException("unknown op " + op);
    }
  }

  void observe(Map<String, Object> reply) throws Exception {
    activity.awaitSettled();
    reply.put("settled", true);
    reply.put("state", state());
    reply.put("workers", pool.getPoolSize());
    reply.put("largest", pool.getLargestPoolSize());
    reply.put("running", running);
    reply.put("queued", ids(pool.getQueue()));
    reply.put("interrupted", interrupted);
    reply.put("completed", pool.getCompletedTaskCount());
    reply.put("terminated_calls", terminatedCalls.get());
  }

  void release() {
    pool.shutdownNow();
    running.forEach(id -> tasks.get(id).finish("return"));
  }

  private String submit(Task task) {
    tasks.put(task.id, task);
    try {
      pool.execute(task);
      return task.admission;
    } catch (RejectedExecutionException refusal) {
      return "rejected";
    }
  }

  /** No public method tells SHUTDOWN from STOP, so this reads the control word's top three bits. */
  private String state() throws ReflectiveOperationException {
    Field control = ThreadPoolExecutor.class.getDeclaredField("ctl");
    control.setAccessible(true);
    return STATES[(((AtomicInteger) control.get(pool)).get() >> 29) + 1];
  }

  private static List<Integer> ids(Collection<Runnable> tasks) {
    return tasks.stream().map(task -> ((Task) task).id).collect(toList());
  }

  static BlockingQueue<Runnable> queue(JsonElement capacity) {
    int size = capacity.isJsonNull() ? Integer.MAX_VALUE : capacity.getAsInt();
    return size == 0 ? new SynchronousQueue<>() : new LinkedBlockingQueue<>(size);
  }

  static RejectedExecutionHandler policy(String name) {
    switch (name) {
      case "abort":
        return new ThreadPoolExecutor.AbortPolicy();
      case "caller_runs":
        return new ThreadPoolExecutor.CallerRunsPolicy();
      case "discard":
        return new ThreadPoolExecutor.DiscardPolicy();
      case "discard_oldest":
        return new ThreadPoolExecutor.DiscardOldestPolicy();
      default:
        throw new IllegalArgumentException("unknown policy " + name);
    }
  }

  private final class Task implements Runnable {
    private final int id;
    private final boolean ignoresInterrupts;
    private final CountDownLatch gate = new CountDownLatch(1);
    private String admission = "accepted";
    private volatile Thread worker;
    private volatile String ending;

    Task(JsonObject step) {
      id = step.get("task").getAsInt();
      ignoresInterrupts = step.get("on_interrupt").getAsString().equals("ignore");
    }

    void finish(String how) {
      ending = how;
      activity.wake(worker);
      gate.countDown();
    }

    @Override
    public void run() {
      if (Thread.currentThread() == submitter) {
        admission = "ran_in_caller";
        return;
      }
      worker = Thread.currentThread();
      running.add(id);
      waitAtGate();
      running.remove(id);
      if ("throw".equals(ending)) {
        throw new IllegalStateException("task " + id + " was told to throw");
      }
      if ("interrupt_self".equals(ending)) {
        worker.interrupt();
      }
    }

    private void waitAtGate() {
      do {
        try {
          activity.rest(Activity.Status.AT_GATE);
          gate.await();
          return;
        } catch (InterruptedException interrupt) {
          interrupted.add(id);
        }
      } while (ignoresInterrupts);
    }
  }
}
