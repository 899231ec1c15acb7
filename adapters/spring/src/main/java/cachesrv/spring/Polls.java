package cachesrv.spring;

import cachesrv.spring.Commands.Answer;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** Reads a busy key again shortly, in one request for all the threads that wait for it. */
final class Polls {
    private static final long INTERVAL_MILLIS = 20;

    private final Map<ByteBuffer, CompletableFuture<Answer>> next = new ConcurrentHashMap<>();

    Answer await(byte[] key, Supplier<Answer> read) throws InterruptedException {
        var name = ByteBuffer.wrap(key);
        var ours = new CompletableFuture<Answer>();
        var joined = next.putIfAbsent(name, ours);
        if (joined != null) {
            try {
                return joined.get();
            } catch (ExecutionException failure) {
                throw (RuntimeException) failure.getCause();
            }
        }
        try {
            try {
                Thread.sleep(INTERVAL_MILLIS);
            } finally {
                // Nobody joins a poll that was sent: its answer might predate their delete.
                next.remove(name);
            }
            Answer answer = read.get();
            ours.complete(answer.forOthers());
            return answer;
        } catch (RuntimeException failure) {
            // An interrupt is this thread's alone.
            if (!Thread.currentThread().isInterrupted()) {
                ours.completeExceptionally(failure);
            }
            throw failure;
        } finally {
            ours.complete(Answer.BUSY);
        }
    }
}
