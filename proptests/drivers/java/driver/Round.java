package tidypool.driver;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Phaser;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import tidypool.logger.LoggedExecutor;

/**
 * One request of the race extension. The JDK's pool has no pause points, so its queue and its
 * thread factory hold them.
 */
final class Round {
  private static final long KEEP_ALIVE_US = 200; // Short, so that workers time out in a round.

  private final JsonObject request;
  private final Map<Integer, Long> delays = new HashMap<>();
  private final AtomicInteger points = new AtomicInteger();
  private final Map<Long, Runnable> tasks = new ConcurrentHashMap<>();
  private final Queue<String> lines = new ConcurrentLinkedQueue<>();
  private final ThreadPoolExecutor pool;
  private final LoggedExecutor logged;

  Round(JsonObject request) {
    this.request = request;
    for (JsonElement each : request.getAsJsonArray("delays")) {
      JsonObject delay = each.getAsJsonObject();
      delays.put(delay.get("point").getAsInt(), delay.get("us").getAsLong());
    }
    JsonObject config = request.getAsJsonObject("config");
    int core = config.get("core_size").getAsInt();
    int max = config.get("max_size").getAsInt();
    BlockingQueue<Runnable> queue = pausing(Subject.queue(config.get("queue_capacity")));
    pool = new ThreadPoolExecutor(core, max, KEEP_ALIVE_US, MICROSECONDS, queue, this::newWorker) {
      @Override
      protected void terminated() {
        logged.terminated();
      }
    };
    pool.allowCoreThreadTimeOut(config.get("core_timeout").getAsBoolean());
    pool.setRejectedExecutionHandler(Subject.policy(config.get("on_reject").getAsString()));
    logged = new LoggedExecutor(pool, lines::add);
    lines.clear(); // A reply has no first line.
  }

  void run(Map<String, Object> reply) throws Exception {
    JsonArray lists = request.getAsJsonArray("threads");
    Phaser ready = new Phaser(lists.size());
    List<FutureTask<?>> ends = new ArrayList<>();
    for (JsonElement steps : lists) {
      FutureTask<?> end = new FutureTask<>(() -> {
        ready.arriveAndAwaitAdvance();
        perform(steps);
        return null;
      });
      daemon(end, String.valueOf((char) ('A' + ends.size()))).start();
      ends.add(end);
    }
    for (FutureTask<?> end : ends) {
      end.get();
    }
    perform(request.get("then"));
    reply.put("events", lines.stream().map(JsonParser::parseString).toArray());
    reply.put("points", points.get());
    pool.shutdownNow();
  }

  private void perform(JsonElement steps) throws InterruptedException {
    for (JsonElement each : steps.getAsJsonArray()) {
      JsonObject step = each.getAsJsonObject();
      String op = step.get("op").getAsString();
      if (op.equals("submit")) {
        submit(step.get("task").getAsLong(), step.get("work_us").getAsLong());
      } else if (op.equals("remove")) {
        long task = step.get("task").getAsLong();
        logged.call(op, "\"task\":" + task, () -> pool.remove(tasks.getOrDefault(task, () -> { })));
      } else if (op.equals("shutdown")) {
        logged.shutdown();
      } else if (op.equals("shutdown_now")) {
        logged.shutdownNow();
      } else if (op.equals("await_termination")) {
        logged.awaitTermination(step.get("limit_ms").getAsLong(), MILLISECONDS);
      } else {
        String value = step.has("value") ? "\"value\":" + step.get("value") : "";
        logged.call(op, value, () -> Subject.adjust(pool, op, step));
      }
    }
  }

  private void submit(long task, long work) {
    try {
      tasks.put(task, logged.execute(() -> sleep(work), task));
    } catch (RejectedExecutionException expected) {
      // It is in the log.
    }
  }

  private Thread newWorker(Runnable body) {
    pausePoint();
    return daemon(body, "worker");
  }

  /** The same queue, with a pause point on each side of each call. */
  @SuppressWarnings("unchecked")
  private BlockingQueue<Runnable> pausing(BlockingQueue<Runnable> queue) {
    InvocationHandler handler = (proxy, method, arguments) -> {
      pausePoint();
      try {
        return method.invoke(queue, arguments);
      } catch (InvocationTargetException thrown) {
        throw thrown.getCause();
      } finally {
        pausePoint();
      }
    };
    return (BlockingQueue<Runnable>) Proxy.newProxyInstance(
        Round.class.getClassLoader(), new Class<?>[] {BlockingQueue.class}, handler);
  }

  private void pausePoint() {
    sleep(delays.getOrDefault(points.incrementAndGet(), 0L));
  }

  /** The pool wakes its workers by interrupts, so one must neither end this nor be lost in it. */
  private static void sleep(long microseconds) {
    long end = System.nanoTime() + MICROSECONDS.toNanos(microseconds);
    boolean interrupted = false;
    for (long left; (left = end - System.nanoTime()) > 0; interrupted |= Thread.interrupted()) {
      LockSupport.parkNanos(left);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private static Thread daemon(Runnable body, String name) {
    Thread thread = new Thread(body, name);
    thread.setDaemon(true);
    return thread;
  }
}
