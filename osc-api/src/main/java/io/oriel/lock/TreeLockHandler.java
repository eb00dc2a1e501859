package io.oriel.lock;

import io.oriel.am.WindowMessage;
import io.oriel.am.WindowTable;
import io.oriel.peer.PeerTable;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;

/**
 * Carries the messages of all of a process's {@link TreeLock}s. A message is: tag (1), kind (1), number (4), window (8).
 */
public final class TreeLockHandler implements MessageHandler {
    private static final int KIND = 1;
    private static final int NUMBER = 2;
    private static final int WINDOW = 6;
    private static final int MESSAGE_BYTES = 14;
    private static final TreeNode.MessageKind[] KINDS = TreeNode.MessageKind.values();

    private final MessagingCore core;

    // Under the progress guard.
    private final MessageBuffer outgoing = new MessageBuffer(MESSAGE_BYTES).putByte(0, WindowMessage.GLOBAL_LOCK.tag());
    private final WindowTable<TreeLock> locks = new WindowTable<>();

    public TreeLockHandler(MessagingCore core) {
        this.core = core;
    }

    /** Returns this rank's part of a new window's lock, and starts serving it. */
    public TreeLock add(PeerTable peers, long ownState) {
        TreeLock lock = new TreeLock(
                peers,
                ownState,
                core,
                (rank, kind, number) -> send(peers.group().worldRank(rank), peers.windowId(), kind, number));
        core.progress().lock().run(() -> locks.put(peers.windowId(), lock));
        return lock;
    }

    /** Stops serving a window's lock, once all ranks have closed the window. Under the progress guard. */
    public void remove(long window) {
        locks.remove(window);
    }

    @Override
    public void receive(int worldRank, MessageBuffer message) {
        TreeLock lock = locks.get(message.getLong(WINDOW));
        if (lock != null) {
            lock.receive(worldRank, message.getEnum(KIND, KINDS), message.getInt(NUMBER));
        }
    }

    /** Lets each root look at its {@link PassingSchedule}. */
    @Override
    public void tick() {
        locks.forEach(TreeLock::advance);
    }

    private void send(int worldRank, long window, TreeNode.MessageKind kind, int number) {
        try {
            outgoing.putEnum(KIND, kind).putInt(NUMBER, number).putLong(WINDOW, window);
            core.progress().queueTo(worldRank).send(outgoing, MESSAGE_BYTES, true);
        } catch (OutOfMemoryError e) {
            // The node counts the message as sent, and a tick would otherwise go on as if nothing had happened.
            core.failure().record(e);
            throw e;
        }
    }
}
