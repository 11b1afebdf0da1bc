import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** Prints the nanoseconds that an empty task costs on the JDK's pool, once it is warm. */
final class JdkPeer {
  private static final int TASKS = 400_000;
  private static final int WARM_UP_ROUNDS = 6;

  private JdkPeer() {}

  public static void main(String[] args) {
    int producers = Integer.parseInt(args[0]);
    ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(2);
    pool.prestartAllCoreThreads();
    for (int i = 0; i < WARM_UP_ROUNDS; i++) {
      flood(pool, producers);
    }
    System.out.println(flood(pool, producers) / TASKS);
    pool.shutdown();
  }

  private static long flood(ThreadPoolExecutor pool, int producers) {
    LongAdder done = new LongAdder();
    Runnable task = done::increment;
    Runnable produce = () -> {
      for (int i = 0; i < TASKS / producers; i++) {
        pool.execute(task);
      }
    };
    long start = System.nanoTime();
    for (int i = 1; i < producers; i++) {
      new Thread(produce).start();
    }
    produce.run();
    while (done.sum() < TASKS) {
      LockSupport.parkNanos(100_000);
    }
    return System.nanoTime() - start;
  }
}
