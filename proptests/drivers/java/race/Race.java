package tidypool.race;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;

/** Races submitters against shutdown on a stock JDK pool, and logs histories for tidypool check. */
public final class Race {
  private static final String USAGE = String.join("\n",
      "usage: java -jar jdk_race.jar --gated        print a history that strands a task",
      "       java -jar jdk_race.jar ROUNDS FOLDER  write one history a round, named",
      "                                             clean-N.jsonl or stranded-N.jsonl");

  /** See USAGE. */
  public static void main(String[] args) throws Exception {
    if (args.length == 1 && args[0].equals("--gated")) {
      gated().history().forEach(System.out::println);
    } else if (args.length == 2 && args[0].matches("[0-9]{1,9}")) {
      record(Integer.parseInt(args[0]), Files.createDirectories(Paths.get(args[1])));
    } else {
      System.err.println(USAGE);
      System.exit(2);
    }
  }

  private static void record(int rounds, Path folder) throws Exception {
    int stranded = 0;
    for (int round = 1; round <= rounds; round++) {
      LoggedPool pool = racing(round % 4 == 0);
      stranded += pool.strandedTask() ? 1 : 0;
      String name = (pool.strandedTask() ? "stranded-" : "clean-") + round + ".jsonl";
      Files.write(folder.resolve(name), pool.history(), UTF_8);
    }
    System.out.println(stranded + " of " + rounds + " rounds stranded a task");
  }

  /** A reserves the only worker and is held in the factory while B submits and shuts down. */
  private static LoggedPool gated() throws InterruptedException {
    Semaphore reserved = new Semaphore(0);
    Semaphore gate = new Semaphore(0);
    LoggedPool pool = new LoggedPool(() -> {
      reserved.release();
      gate.acquireUninterruptibly();
      gate.release(); // Once open, it stays open.
    });
    final Thread first = start("A", () -> pool.submit(1));
    reserved.acquire();
    start("B", () -> {
      pool.submit(2);
      pool.shutdown();
    }).join();
    gate.release();
    first.join();
    pool.close();
    return pool;
  }

  /** The same calls and a few more, with nothing held. */
  private static LoggedPool racing(boolean stop) throws InterruptedException {
    LoggedPool pool = new LoggedPool(() -> { });
    Phaser ready = new Phaser(2);
    Thread first = start("A", () -> {
      ready.arriveAndAwaitAdvance();
      pool.submit(1);
      pool.submit(3);
    });
    start("B", () -> {
      ready.arriveAndAwaitAdvance();
      pool.submit(2);
      if (stop) {
        pool.shutdownNow();
      } else {
        pool.shutdown();
      }
      pool.submit(4);
    }).join();
    first.join();
    pool.close();
    return pool;
  }

  private static Thread start(String name, Runnable body) {
    Thread thread = new Thread(body, name);
    thread.start();
    return thread;
  }
}
