package io.oriel;

import io.oriel.error.OrielException;
import io.oriel.progress.AbstractRequest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An operation in progress. It is complete once its buffers may be used again: fetched data has arrived, and sent data
 * has been taken, though perhaps not yet stored at the target. A request need not be waited for, and outlives its epoch.
 *
 * <p>The static methods skip null entries, and set each entry that they report as complete to null.
 */
public interface Request {
    /**
     * Drives progress once, and tells whether the operation is complete.
     *
     * @throws OrielException if it failed
     */
    boolean test();

    /**
     * Returns once the operation is complete.
     *
     * @throws OrielException if it failed
     */
    void await();

    /** Returns once all are complete. */
    static void awaitAll(@Nullable Request... requests) {
        for (int i = 0; i < requests.length; i++) {
            Request request = requests[i];
            if (request != null) {
                requests[i] = null;
                request.await();
            }
        }
    }

    /** Returns the index of a complete request as soon as there is one, or -1 if all entries are null. */
    static int awaitAny(@Nullable Request[] requests) {
        for (long wait = 0; ; wait = AbstractRequest.idleForAny(requests, wait)) {
            int index = testAny(requests);
            if (index >= 0 || !AbstractRequest.anyActive(requests)) {
                return index;
            }
        }
    }

    /** Returns the indices of the complete requests as soon as there is one; none if all entries are null. */
    static int[] awaitSome(@Nullable Request[] requests) {
        for (long wait = 0; ; wait = AbstractRequest.idleForAny(requests, wait)) {
            int[] indices = testSome(requests);
            if (indices.length > 0 || !AbstractRequest.anyActive(requests)) {
                return indices;
            }
        }
    }

    /** Tells whether all are complete. If not, it changes no entry. */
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
        // Only now: had a test thrown, the caller would never learn of entries cleared before it.
        for (int i = 0; i < found; i++) {
            requests[indices[i]] = null;
        }
        return found == indices.length ? indices : Arrays.copyOf(indices, found);
    }
}
