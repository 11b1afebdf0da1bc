#!/usr/bin/env ruby
# frozen_string_literal: true

# Concurrent::ThreadPoolExecutor behind the driver protocol of docs/formats.md.
# It reports what the pool does, differences from the JDK included: see findings/.
# An argument such as '{"elastic":false}' narrows the hello reply, to look past a known difference.

require 'concurrent'
require 'json'

HELLO = {
  format: 1,
  name: "concurrent-ruby #{Concurrent::VERSION}, Ruby #{RUBY_VERSION}",
  ops: %w[submit finish shutdown shutdown_now],
  policies: %w[abort caller_runs discard],
  endings: %w[return throw],
  queues: %w[unbounded bounded],
  **JSON.parse(ARGV.fetch(0, '{}'), symbolize_names: true)
}.freeze

# Blocks until it is finished. Thread#kill is the pool's interrupt.
class Task
  attr_reader :id, :running, :interrupted, :ran_in_caller

  def initialize(step)
    @id = step.fetch('task')
    @ignores_interrupts = step.fetch('on_interrupt') == 'ignore'
    @gate = Queue.new
  end

  def finish(ending) = @gate << ending

  def run
    return @ran_in_caller = true if Thread.current == Thread.main

    raise "task #{id} was told to throw" if wait_at_gate == 'throw'
  end

  private

  def wait_at_gate
    @running = true
    ending = @gate.pop
  ensure
    @interrupted = ending.nil?
    @gate.pop if @interrupted && @ignores_interrupts
    @running = false
  end
end

# One scenario's pool and its tasks.
class Subject
  # Without an expire step, core_timeout has no effect to show.
  def initialize(config)
    @pool = Concurrent::ThreadPoolExecutor.new(
      min_threads: config.fetch('core_size'), max_threads: config.fetch('max_size'),
      max_queue: config.fetch('queue_capacity') || 0, # Here 0 means unbounded.
      fallback_policy: config.fetch('on_reject').to_sym, idletime: 86_400
    )
    @tasks = {}
  end

  # Carries out one step, and returns its result or nil.
  def apply(step)
    case step.fetch('op')
    when 'submit' then return submit(Task.new(step))
    when 'shutdown_now' then return kill
    when 'finish' then @tasks.fetch(step.fetch('task')).finish(step.fetch('ending'))
    when 'shutdown' then @pool.shutdown
    when 'observe' then nil
    else raise ArgumentError, "unknown op #{step['op']}"
    end
    nil
  end

  # A thread that was just handed a mutex still reads as asleep, so this does not claim "settled".
  def observe
    raise NoMemoryError, ThreadWatch.failure.message if ThreadWatch.failure

    Thread.pass until (Thread.list - [Thread.main]).all?(&:stop?)
    { workers: @pool.length, largest: @pool.largest_length, completed: @pool.completed_task_count,
      running: ids(&:running), interrupted: ids(&:interrupted) }
  end

  def release
    @tasks.each_value { |task| task.finish('return') }
    @pool.shutdown
    @pool.wait_for_termination
  end

  private

  def ids(&) = @tasks.values.select(&).map(&:id).sort

  def submit(task)
    @tasks[task.id] = task
    return 'discarded' unless @pool.post { task.run }

    task.ran_in_caller ? 'ran_in_caller' : 'accepted'
  rescue Concurrent::RejectedExecutionError
    'rejected'
  end

  def kill
    @pool.kill
    [] # It hands nothing back.
  end
end

# The pool says nothing when it cannot make a thread, so the driver has to notice.
module ThreadWatch
  class << self
    attr_accessor :failure
  end

  def new(...)
    super
  rescue ThreadError => e
    raise(ThreadWatch.failure = e)
  end
end
Thread.singleton_class.prepend(ThreadWatch)

$stdout.sync = true
subject = nil
at_exit { subject&.release }
$stdin.each_line do |line|
  request = JSON.parse(line)
  case request.fetch('op')
  when 'hello' then puts HELLO.to_json
  when 'new'
    subject&.release
    subject = Subject.new(request.fetch('config'))
    puts subject.observe.to_json
  else puts({ result: subject.apply(request), **subject.observe }.compact.to_json)
  end
rescue NoMemoryError => e
  puts({ error: e.message, out_of_resources: true }.to_json)
end
