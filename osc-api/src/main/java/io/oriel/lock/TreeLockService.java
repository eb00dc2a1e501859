package io.oriel.lock;

import io.oriel.channel.WindowTable;
import io.oriel.memory.Raw;
import io.oriel.peer.Targets;
import io.oriel.progress.Progress;
import io.oriel.progress.Service;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Carries the messages of all of a process's {@link TreeLock}s. A message is: tag (1), kind (1), number (4), window (8).
 */
public final class TreeLockService implements Service {
    private static final int KIND = 1;
    private static final int NUMBER = 2;
    private static final int WINDOW = 6;
    private static final int MESSAGE_BYTES = 14;
    private static final TreeNode.Message[] KINDS = TreeNode.Message.values();

    private final Progress progress;

    // Under the progress guard.
    private final MemorySegment message = Arena.ofAuto().allocate(MESSAGE_BYTES);
    private final WindowTable<TreeLock> locks = new WindowTable<>();

    public TreeLockService(Progress progress) {
        this.progress = progress;
        progress.register(Id.GLOBAL_LOCK, this);
    }

    /** Returns this rank's part of a new window's lock, and starts serving it. */
    public TreeLock add(Targets targets, long ownControl) {
        TreeLock lock = new TreeLock(
                targets,
                ownControl,
                progress,
                (rank, kind, number) -> send(targets.group().process(rank), targets.window(), kind, number));
        progress.guard().run(() -> locks.put(targets.window(), lock));
        return lock;
    }

    /** Stops serving a window's lock, once all ranks have closed the window. Under the progress guard. */
    public void remove(long window) {
        locks.remove(window);
    }

    @Override
    public void receive(int process, long address, int length) {
        TreeLock lock = length == MESSAGE_BYTES ? locks.get(Raw.getLong(address + WINDOW)) : null;
        int kind = lock == null ? -1 : Raw.getByte(address + KIND);
        if (lock != null && kind >= 0 && kind < KINDS.length) {
            lock.receive(process, KINDS[kind], Raw.getInt(address + NUMBER));
        }
    }

    /** Lets each root look at its {@link PassingSchedule}. */
    @Override
    public void tick() {
        locks.forEach(TreeLock::advance);
    }

    private void send(int process, long window, TreeNode.Message kind, int number) {
        try {
            long at = message.address();
            Raw.putByte(at, Id.GLOBAL_LOCK.tag());
            Raw.putByte(at + KIND, (byte) kind.ordinal());
            Raw.putInt(at + NUMBER, number);
            Raw.putLong(at + WINDOW, window);
            progress.postbox().post(process, at, MESSAGE_BYTES, true);
        } catch (OutOfMemoryError e) {
            // The node counts the message as sent, and a tick would otherwise go on as if nothing had happened.
            progress.failure().record(e);
            throw e;
        }
    }
}
