package io.oriel.lock;

import io.oriel.am.WindowMessage;
import io.oriel.am.WindowTable;
import io.oriel.peer.PeerTable;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;

/**
 * Sends and receives the messages of all {@link TreeLock}s of a process. A message consists of the tag (1 byte), its
 * kind (1), a number (4) and the window's id (8).
 */
public final class TreeLockHandler implements MessageHandler {
    private static final int KIND = 1;
    private static final int NUMBER = 2;
    private static final int WINDOW = 6;
    private static final int MESSAGE_BYTES = 14;
    private static final TreeNode.MessageKind[] KINDS = TreeNode.MessageKind.values();

    private final MessagingCore core;

    // These two fields are used under the progress lock.
    private final MessageBuffer outgoing = new MessageBuffer(MESSAGE_BYTES).putByte(0, WindowMessage.GLOBAL_LOCK.tag());
    private final WindowTable<TreeLock> locks = new WindowTable<>();

    public TreeLockHandler(MessagingCore core) {
        this.core = core;
    }

    /** Creates this rank's part of a new window's lock, and starts passing messages to it. */
    public TreeLock add(PeerTable peers, long ownState) {
        TreeLock lock = new TreeLock(
                peers,
                ownState,
                core,
                (rank, kind, number) -> send(peers.group().worldRank(rank), peers.windowId(), kind, number));
        core.progress().lock().run(() -> locks.put(peers.windowId(), lock));
        return lock;
    }

    /** Forgets a window's lock, once all ranks have closed the window. The caller holds the progress lock. */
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

    /** Lets the root of each lock check its {@link OvertakingSchedule}. */
    @Override
    public void tick() {
        locks.forEach(TreeLock::advance);
    }

    private void send(int worldRank, long window, TreeNode.MessageKind kind, int number) {
        try {
            outgoing.putEnum(KIND, kind).putInt(NUMBER, number).putLong(WINDOW, window);
            core.progress().queueTo(worldRank).send(outgoing, MESSAGE_BYTES, true);
        } catch (OutOfMemoryError e) {
            // The node counts the message as sent, so the lock cannot go on. A tick would otherwise swallow this error.
            core.failure().record(e);
            throw e;
        }
    }
}
