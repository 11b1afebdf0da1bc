package tidypool.driver;

import java.util.AbstractQueue;
import java.util.Collection;
import java.util.Iterator;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

/** Forwards to one of the JDK's queues, and tells Activity who waits and how much is queued. */
final class WatchedQueue extends AbstractQueue<Runnable> implements BlockingQueue<Runnable> {
  private final BlockingQueue<Runnable> queue;
  private final Activity activity;

  WatchedQueue(BlockingQueue<Runnable> queue, Activity activity) {
    this.queue = queue;
    this.activity = activity;
  }

  @Override
  public boolean offer(Runnable task) {
    boolean accepted = queue.offer(task);
    activity.countQueued(accepted ? 1 : 0);
    return accepted;
  }

  @Override
  public boolean offer(Runnable task, long timeout, TimeUnit unit) {
    throw new UnsupportedOperationException("the executor never waits for room");
  }

  @Override
  public void put(Runnable task) {
    throw new UnsupportedOperationException("the executor never waits for room");
  }

  @Override
  public Runnable take() throws InterruptedException {
    activity.rest(Activity.Status.IDLE);
    return taken(queue.take());
  }

  @Override
  public Runnable poll(long timeout, TimeUnit unit) throws InterruptedException {
    if (unit.toSeconds(timeout) > 0) { // The short wait of an expire step ends by itself.
      activity.rest(Activity.Status.IDLE);
    }
    return taken(queue.poll(timeout, unit));
  }

  @Override
  public Runnable poll() {
    return taken(queue.poll());
  }

  @Override
  public boolean remove(Object task) {
    boolean removed = queue.remove(task);
    activity.countQueued(removed ? -1 : 0);
    return removed;
  }

  @Override
  public int drainTo(Collection<? super Runnable> tasks) {
    return drainTo(tasks, Integer.MAX_VALUE);
  }

  @Override
  public int drainTo(Collection<? super Runnable> tasks, int limit) {
    int drained = queue.drainTo(tasks, limit);
    activity.countQueued(-drained);
    return drained;
  }

  @Override
  public Runnable peek() {
    return queue.peek();
  }

  @Override
  public Iterator<Runnable> iterator() {
    return queue.iterator();
  }

  @Override
  public int size() {
    return queue.size();
  }

  @Override
  public int remainingCapacity() {
    return queue.remainingCapacity();
  }

  private Runnable taken(Runnable task) {
    activity.wake(Thread.currentThread()); // First, or the pool would look settled in between.
    activity.countQueued(task == null ? 0 : -1);
    return task;
  }
}
