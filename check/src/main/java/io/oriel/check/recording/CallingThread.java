package io.oriel.check.recording;

import io.oriel.check.log.RankStatus;
import org.jspecify.annotations.Nullable;

/** What the checker remembers of one thread between the steps of a call. */
public final class CallingThread {
    private static final ThreadLocal<CallingThread> CURRENT = ThreadLocal.withInitial(CallingThread::new);
    private static final int UNKNOWN = -1;

    private int site = UNKNOWN;
    private boolean discardsResult;

    /** Whether the thread's next operation has a request. */
    boolean isRequesting;

    /** What completes the thread's latest operation, if that has a request and has accessed anything. */
    @Nullable
    Runnable onRequestComplete;

    /** What the thread's next long wait is for, if the wait itself cannot tell. */
    String awaited = "";

    /** The window and the target of the lock that the thread is taking, or null. */
    RankStatus.@Nullable WantedLock wantedLock;

    private CallingThread() {}

    static CallingThread current() {
        return CURRENT.get();
    }

    /** The agent calls this before an operation, which saves a walk of the stack. */
    public static void announce(int site) {
        current().site = site;
    }

    /** The agent calls this before a wait for notifications. */
    public static void announceWait(boolean discardsResult) {
        current().discardsResult = discardsResult;
    }

    int takeSite() {
        int known = site;
        site = UNKNOWN;
        return known != UNKNOWN ? known : SiteNames.idOf(SiteNames.currentCall());
    }

    boolean takeDiscardsResult() {
        boolean discards = discardsResult;
        discardsResult = false;
        return discards;
    }
}
