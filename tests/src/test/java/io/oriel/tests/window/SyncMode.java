package io.oriel.tests.window;

import io.oriel.Assertion;
import io.oriel.LockType;
import io.oriel.Window;

/** The ways to open an epoch, and to complete its operations. */
enum SyncMode {
    FENCE,
    PSCW,
    EXCLUSIVE_LOCK,
    SHARED_LOCK,
    LOCK_ALL,
    FLUSH,
    FLUSH_ALL,
    FLUSH_LOCAL,
    FLUSH_LOCAL_ALL;

    /**
     * Runs operations on the next rank. The call is collective. When it returns, all ranks' operations are complete and
     * visible.
     */
    void around(WindowFixture fixture, Runnable operations) {
        around(fixture, operations, () -> {});
    }

    /** Also runs {@code locallyComplete}, as soon as the application may reuse the operations' buffers. */
    void around(WindowFixture fixture, Runnable operations, Runnable locallyComplete) {
        Window window = fixture.window;
        fixture.syncAll();
        switch (this) {
            case FENCE -> {
                window.fence(Assertion.NO_PRECEDE);
                operations.run();
                window.fence(Assertion.NO_SUCCEED);
                locallyComplete.run();
            }
            case PSCW -> {
                window.post(window.group().include(fixture.previous));
                window.start(window.group().include(fixture.next));
                operations.run();
                window.complete();
                locallyComplete.run();
                window.await();
            }
            case EXCLUSIVE_LOCK, SHARED_LOCK -> {
                window.lock(this == SHARED_LOCK ? LockType.SHARED : LockType.EXCLUSIVE, fixture.next);
                operations.run();
                window.unlock(fixture.next);
                locallyComplete.run();
            }
            case LOCK_ALL -> {
                window.lockAll();
                operations.run();
                window.unlockAll();
                locallyComplete.run();
            }
            case FLUSH, FLUSH_ALL, FLUSH_LOCAL, FLUSH_LOCAL_ALL -> {
                window.lockAll();
                operations.run();
                flush(window, fixture.next);
                locallyComplete.run();
                window.unlockAll();
            }
        }
        fixture.syncAll();
    }

    private void flush(Window window, int target) {
        switch (this) {
            case FLUSH -> window.flush(target);
            case FLUSH_ALL -> window.flushAll();
            case FLUSH_LOCAL -> window.flushLocal(target);
            default -> window.flushLocalAll();
        }
    }
}
