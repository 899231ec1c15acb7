import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Queue, QueueEvents, Worker } from "bullmq";
import { server } from "./server.js";

/** A queue of the test's own, with its event stream and a worker that has not started. */
async function open(t, processor) {
  const options = { connection: server };
  const name = t.name.replaceAll(" ", "-");
  const queue = new Queue(name, options);
  // From the start of the stream, so that no event can come before we listen.
  const events = new QueueEvents(name, { ...options, lastEventId: "0" });
  const worker = new Worker(name, processor, { ...options, autorun: false });
  t.after(() => Promise.all([worker.close(), events.close(), queue.close()]));
  return { queue, events, worker };
}

test("reports progress and the result as events", async (t) => {
  const { queue, events, worker } = await open(t, async (job) => {
    await job.updateProgress(50);
    return { sum: job.data.a + job.data.b };
  });
  const seen = Promise.all([once(events, "progress"), once(events, "completed")]);
  worker.run();
  const job = await queue.add("add", { a: 2, b: 3 });
  const [[progress], [completed]] = await seen;
  assert.deepEqual(progress, { jobId: job.id, data: 50 });
  assert.deepEqual(completed.returnvalue, { sum: 5 });
});

test("runs jobs by priority and holds back a delayed one", async (t) => {
  const order = [];
  const { queue, events, worker } = await open(t, async (job) => order.push(job.name));
  await queue.add("tomorrow", {}, { delay: 86_400_000 });
  await queue.add("low", {}, { priority: 9 });
  await queue.add("high", {}, { priority: 1 });
  const soon = await queue.add("soon", {}, { delay: 300, priority: 10 });
  worker.run();
  await soon.waitUntilFinished(events);
  assert.deepEqual(order, ["high", "low", "soon"]);
  assert.deepEqual(await queue.getJobCounts("completed", "delayed"), { completed: 3, delayed: 1 });
});

test("retries with backoff until the attempts run out", async (t) => {
  const { queue, events, worker } = await open(t, async (job) => {
    if (job.attemptsMade < job.data.failures) throw new Error("not yet");
    return job.attemptsMade;
  });
  worker.run();
  const retry = { attempts: 3, backoff: { type: "fixed", delay: 50 } };
  const flaky = await queue.add("flaky", { failures: 2 }, retry);
  assert.equal(await flaky.waitUntilFinished(events), 2);
  const broken = await queue.add("broken", { failures: 3 }, retry);
  await assert.rejects(broken.waitUntilFinished(events), /not yet/);
  assert.equal(await broken.getState(), "failed");
});
