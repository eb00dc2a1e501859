package io.oriel;

import io.oriel.error.OrielException;
import io.oriel.progress.AbstractRequest;
import io.oriel.progress.CompletionWaiter;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An operation in progress. A request is complete once the operation's buffers may be used again. Fetched data has then
 * arrived. Sent data has left its buffer, but may not be stored at the target yet. A program need not wait for a
 * request, and may still wait for it after its epoch has ended.
 *
 * <p>The static methods skip null entries, and set each entry that they report as complete to null.
 */
public interface Request {
    /**
     * Drives progress once, and tells whether the operation is complete.
     *
     * @throws OrielException if the operation failed
     */
    boolean test();

    /**
     * Returns once the operation is complete.
     *
     * @throws OrielException if the operation failed
     */
    void await();

    /**
     * Waits until the operation is complete or the time is up, and tells whether it is complete. If it is not, it goes on, and the request can be awaited again.
     *
     * @throws InterruptedException if the thread is interrupted before the operation is complete
     * @throws OrielException if the operation failed
     */
    default boolean await(Duration timeout) throws InterruptedException {
        long limit = CompletionWaiter.limitOf(timeout);
        for (long start = System.nanoTime(); !test(); ) {
            if (System.nanoTime() - start >= limit) {
                return false;
            }
            Thread.sleep(1);
        }
        return true;
    }

    /**
     * Returns a future that completes when the operation does, or with its error. A virtual thread waits for the operation, and runs the
     * future's actions, which may therefore block and call Oriel. Cancelling the future does not affect the operation.
     */
    default CompletableFuture<Void> toCompletableFuture() {
        try {
            return test()
                    ? CompletableFuture.allOf()
                    : CompletableFuture.runAsync(this::await, Thread.ofVirtual().name("oriel-request")::start);
        } catch (OrielException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Returns once all requests are complete. */
    static void awaitAll(@Nullable Request... requests) {
        for (int i = 0; i < requests.length; i++) {
            Request request = requests[i];
            if (request != null) {
                requests[i] = null;
                request.await();
            }
        }
    }

    /** Waits until a request is complete, and returns its index. It returns -1 if all entries are null. */
    static int awaitAny(@Nullable Request[] requests) {
        for (long wait = 0; ; wait = AbstractRequest.idleForAny(requests, wait)) {
            int index = testAny(requests);
            if (index >= 0 || !AbstractRequest.anyActive(requests)) {
                return index;
            }
        }
    }

    /**
     * Waits until at least one request is complete, and returns the indices of all that are. The result is empty if all
     * entries are null.
     */
    static int[] awaitSome(@Nullable Request[] requests) {
        for (long wait = 0; ; wait = AbstractRequest.idleForAny(requests, wait)) {
            int[] indices = testSome(requests);
            if (indices.length > 0 || !AbstractRequest.anyActive(requests)) {
                return indices;
            }
        }
    }

    /** Tells whether all requests are complete. If any is not, no entry is changed. */
    static boolean testAll(@Nullable Request... requests) {
        for (Request request : requests) {
            if (request != null && !request.test()) {
                return false;
            }
        }
        Arrays.fill(requests, null);
        return true;
    }

    /** Returns the index of a complete request, or -1 if there is none. */
    static int testAny(@Nullable Request[] requests) {
        for (int i = 0; i < requests.length; i++) {
            Request request = requests[i];
            if (request != null && request.test()) {
                requests[i] = null;
                return i;
            }
        }
        return -1;
    }

    /** Returns the indices of the complete requests, in ascending order. */
    static int[] testSome(@Nullable Request[] requests) {
        int[] indices = new int[0];
        int found = 0;
        for (int i = 0; i < requests.length; i++) {
            Request request = requests[i];
            if (request != null && request.test()) {
                if (found == 0) {
                    indices = new int[requests.length - i];
                }
                indices[found++] = i;
            }
        }
        // The entries are cleared only now. If a test had thrown, the caller would never learn which were complete.
        for (int i = 0; i < found; i++) {
            requests[indices[i]] = null;
        }
        return found == indices.length ? indices : Arrays.copyOf(indices, found);
    }
}
