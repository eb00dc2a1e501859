package io.oriel.lock;

import io.oriel.am.WindowTable;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.ProgressEngine;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Carries the messages of all of a process's {@link TreeLock}s. A message is: tag (1), kind (1), number (4), window (8).
 */
public final class TreeLockHandler implements MessageHandler {
    private static final int KIND = 1;
    private static final int NUMBER = 2;
    private static final int WINDOW = 6;
    private static final int MESSAGE_BYTES = 14;
    private static final TreeNode.MessageKind[] KINDS = TreeNode.MessageKind.values();

    private final ProgressEngine progress;

    // Under the progress guard.
    private final MemorySegment message = Arena.ofAuto().allocate(MESSAGE_BYTES);
    private final WindowTable<TreeLock> locks = new WindowTable<>();

    public TreeLockHandler(ProgressEngine progress) {
        this.progress = progress;
        progress.register(Id.GLOBAL_LOCK, this);
    }

    /** Returns this rank's part of a new window's lock, and starts serving it. */
    public TreeLock add(PeerTable peers, long ownState) {
        TreeLock lock = new TreeLock(
                peers,
                ownState,
                progress,
                (rank, kind, number) -> send(peers.group().worldRank(rank), peers.windowId(), kind, number));
        progress.lock().run(() -> locks.put(peers.windowId(), lock));
        return lock;
    }

    /** Stops serving a window's lock, once all ranks have closed the window. Under the progress guard. */
    public void remove(long window) {
        locks.remove(window);
    }

    @Override
    public void receive(int worldRank, long address, int length) {
        TreeLock lock = length == MESSAGE_BYTES ? locks.get(UnsafeMemory.getLong(address + WINDOW)) : null;
        int kind = lock == null ? -1 : UnsafeMemory.getByte(address + KIND);
        if (lock != null && kind >= 0 && kind < KINDS.length) {
            lock.receive(worldRank, KINDS[kind], UnsafeMemory.getInt(address + NUMBER));
        }
    }

    /** Lets each root look at its {@link PassingSchedule}. */
    @Override
    public void tick() {
        locks.forEach(TreeLock::advance);
    }

    private void send(int worldRank, long window, TreeNode.MessageKind kind, int number) {
        try {
            long at = message.address();
            UnsafeMemory.putByte(at, Id.GLOBAL_LOCK.tag());
            UnsafeMemory.putByte(at + KIND, (byte) kind.ordinal());
            UnsafeMemory.putInt(at + NUMBER, number);
            UnsafeMemory.putLong(at + WINDOW, window);
            progress.postbox().post(worldRank, at, MESSAGE_BYTES, true);
        } catch (OutOfMemoryError e) {
            // The node counts the message as sent, and a tick would otherwise go on as if nothing had happened.
            progress.failure().record(e);
            throw e;
        }
    }
}
