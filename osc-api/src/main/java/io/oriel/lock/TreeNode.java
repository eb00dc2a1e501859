package io.oriel.lock;

import org.jspecify.annotations.Nullable;

/**
 * One rank's state machine in the protocol of a {@link TreeLock}. It neither waits nor locks, and one thread uses it at
 * a time.
 *
 * <p>The root decides which of the two modes holds the lock, and hands out <em>grants</em> of that mode. A node asks
 * its parent for a grant once, and then admits its own threads and its children under it. The threads that hold the
 * lock are the node's <em>users</em>. The node keeps the grant after its last user has left. When the other mode is
 * wanted, the root revokes the grants down the tree. Each node returns its grant once its users have left and its
 * children have returned theirs. The modes take turns, so neither starves.
 *
 * <p>An exclusive lock that has to overtake a waiting {@code lockAll} asks with {@link RequestKind#OVERTAKE}. When its
 * {@link OvertakingSchedule} allows, the root answers with a grant that is revoked from the start.
 */
final class TreeNode {
    /** The largest number of children of a node. The children of rank r are the ranks from {@code ARITY * r + 1} on. */
    static final int ARITY = 8;

    /** What a thread or a child asks for. The first two are also the modes of the lock. */
    enum RequestKind {
        ALL,
        EXCLUSIVE,
        OVERTAKE
    }

    /** The messages between nodes. Each carries a number, whose meaning depends on the kind. */
    enum MessageKind {
        /** Asks the parent for a grant. The number is the ordinal of a {@link RequestKind}. */
        REQUEST,
        /** Gives a child a grant. The number consists of the bits {@code GRANT_*}. */
        GRANT,
        /** Revokes a child's grants. The number is unused. */
        REVOKE,
        /**
         * Returns grants to the parent. The number says how many. Returning exclusive grants also cancels the node's
         * requests for exclusive locks, and the node asks again for what it still needs. Otherwise a lock that has
         * overtaken would leave its first request behind, which would revoke the next {@code lockAll} for nobody.
         */
        RETURN
    }

    /** Delivers messages to other ranks' nodes, in order. */
    interface Sender {
        void send(int rank, MessageKind message, int number);
    }

    private static final RequestKind[] REQUEST_KINDS = RequestKind.values();
    private static final int GRANT_EXCLUSIVE = 1;
    private static final int GRANT_REVOKED = 2;
    private static final int GRANT_CONTENDED = 4;

    private final int rank;
    private final Sender sender;

    /** The mode of this node's grants, or null if it has none. */
    private @Nullable RequestKind mode;

    private boolean revoked;
    private int grants;
    private int users;

    /**
     * For each child, the number of grants that it has not returned. The next field has a bit for each child that has
     * yet to be told of a revocation.
     */
    private final int[] childGrants = new int[ARITY];

    private int unrevokedChildren;

    // For each kind of request, these arrays hold a bit for each child that waits, the number of threads that wait, and
    // whether the parent has been asked.
    private final int[] waitingChildren = new int[REQUEST_KINDS.length];
    private final int[] waitingThreads = new int[REQUEST_KINDS.length];
    private final boolean[] asked = new boolean[REQUEST_KINDS.length];

    /** For each kind of request, how often its waiting threads have been served. They are served all at once. */
    private final long[] turns = new long[REQUEST_KINDS.length];

    /** Whether the threads that were served last had to wait for holders of the other mode. */
    private boolean contended;

    private @Nullable OvertakingSchedule schedule;

    TreeNode(int rank, Sender sender) {
        this.rank = rank;
        this.sender = sender;
    }

    /** Adds a user if this node has a grant that allows it. */
    boolean tryUse(RequestKind wanted) {
        boolean allowed = mode == wanted && !revoked;
        users += allowed ? 1 : 0;
        return allowed;
    }

    /** Adds an exclusive user if this node has one already, even if their grant is revoked. */
    boolean tryJoinExclusive() {
        boolean allowed = mode == RequestKind.EXCLUSIVE && users > 0;
        users += allowed ? 1 : 0;
        return allowed;
    }

    /** Queues a thread, and returns its turn. The thread is a user once {@link #isGranted} says so. */
    long enqueue(RequestKind request) {
        long turn = turns[request.ordinal()];
        waitingThreads[request.ordinal()]++;
        advance(false);
        return turn;
    }

    boolean isGranted(RequestKind request, long turn) {
        return turns[request.ordinal()] != turn;
    }

    /** Takes a thread out of the queue. It returns false if the thread has been served meanwhile. */
    boolean withdraw(RequestKind request, long turn) {
        boolean waits = !isGranted(request, turn);
        waitingThreads[request.ordinal()] -= waits ? 1 : 0;
        return waits;
    }

    /** Removes a user, and tells whether the caller has to call {@link #advance()}. */
    boolean release() {
        return --users == 0 && revoked;
    }

    boolean isRevoked() {
        return revoked;
    }

    boolean wasContended() {
        return contended;
    }

    /** Returns how this rank's own threads hold the lock, or null if none does. */
    @Nullable
    RequestKind use() {
        return users > 0 ? mode : null;
    }

    /** Returns a bit for each child that has a grant. */
    int childrenWithGrants() {
        int children = 0;
        for (int child = 0; child < ARITY; child++) {
            children |= childGrants[child] > 0 ? 1 << child : 0;
        }
        return children;
    }

    /** Handles a message. It ignores one that the sender's place in the tree does not allow. */
    void receive(int from, MessageKind message, int number) {
        long child = from - (ARITY * (long) rank + 1);
        boolean fromChild = child >= 0 && child < ARITY;
        boolean fromParent = rank != 0 && from == parent();
        if (message == MessageKind.REQUEST && fromChild && number >= 0 && number < REQUEST_KINDS.length) {
            waitingChildren[number] |= 1 << child;
        } else if (message == MessageKind.RETURN && fromChild) {
            childGrants[(int) child] -= number;
            if (mode == RequestKind.EXCLUSIVE) {
                waitingChildren[RequestKind.EXCLUSIVE.ordinal()] &= ~(1 << child);
                waitingChildren[RequestKind.OVERTAKE.ordinal()] &= ~(1 << child);
            }
        } else if (message == MessageKind.GRANT && fromParent) {
            accept(number);
        } else if (message == MessageKind.REVOKE && fromParent) {
            revoke();
        }
        advance(message == MessageKind.GRANT && (number & GRANT_CONTENDED) != 0);
    }

    /**
     * Takes every step that the node's state allows. The root also needs this call from time to time, for its schedule.
     */
    void advance() {
        advance(false);
    }

    private void advance(boolean afterContention) {
        if (mode != null && !revoked) {
            serve(mode, afterContention);
            if (mode == RequestKind.EXCLUSIVE) {
                serve(RequestKind.OVERTAKE, afterContention);
            }
        }
        if (rank == 0) {
            arbitrate();
            return;
        }
        if (revoked && isIdle()) {
            sender.send(parent(), MessageKind.RETURN, grants);
            if (mode == RequestKind.EXCLUSIVE) {
                asked[RequestKind.EXCLUSIVE.ordinal()] = false;
                asked[RequestKind.OVERTAKE.ordinal()] = false;
            }
            grants = 0;
            mode = null;
            revoked = false;
        }
        for (RequestKind request : REQUEST_KINDS) {
            if (isWanted(request) && !asked[request.ordinal()]) {
                asked[request.ordinal()] = true;
                sender.send(parent(), MessageKind.REQUEST, request.ordinal());
            }
        }
    }

    private void arbitrate() {
        boolean wantsExclusive = isWanted(RequestKind.EXCLUSIVE) || isWanted(RequestKind.OVERTAKE);
        if (mode == null) {
            if (wantsExclusive || isWanted(RequestKind.ALL)) {
                switchTo(wantsExclusive ? RequestKind.EXCLUSIVE : RequestKind.ALL, false);
            }
            return;
        }
        boolean wasRevoked = revoked;
        if (mode == RequestKind.ALL ? wantsExclusive : isWanted(RequestKind.ALL)) {
            revoke();
        }
        if (revoked && isIdle()) {
            switchTo(mode == RequestKind.ALL ? RequestKind.EXCLUSIVE : RequestKind.ALL, wasRevoked);
        } else if (revoked && mode == RequestKind.EXCLUSIVE && isWanted(RequestKind.OVERTAKE)) {
            schedule = schedule == null ? new OvertakingSchedule() : schedule;
            if (schedule.allows(true)) {
                serve(RequestKind.OVERTAKE, true);
            }
        }
    }

    private void switchTo(RequestKind next, boolean afterContention) {
        mode = next;
        revoked = false;
        schedule = null;
        advance(afterContention);
    }

    private void accept(int grant) {
        mode = (grant & GRANT_EXCLUSIVE) != 0 ? RequestKind.EXCLUSIVE : RequestKind.ALL;
        revoked = (grant & GRANT_REVOKED) != 0;
        grants++;
        asked[mode.ordinal()] &= revoked;
        asked[RequestKind.OVERTAKE.ordinal()] &= mode == RequestKind.ALL;
        if (revoked) {
            serve(RequestKind.OVERTAKE, true);
        }
    }

    private void serve(RequestKind request, boolean afterContention) {
        int index = request.ordinal();
        if (waitingThreads[index] > 0) {
            users += waitingThreads[index];
            waitingThreads[index] = 0;
            contended = afterContention;
            turns[index]++;
        }
        int grant = (mode == RequestKind.EXCLUSIVE ? GRANT_EXCLUSIVE : 0)
                | (revoked ? GRANT_REVOKED : 0)
                | (afterContention ? GRANT_CONTENDED : 0);
        for (int children = waitingChildren[index]; children != 0; children &= children - 1) {
            childGrants[Integer.numberOfTrailingZeros(children)]++;
            sender.send(lowest(children), MessageKind.GRANT, grant);
        }
        unrevokedChildren |= revoked ? 0 : waitingChildren[index];
        waitingChildren[index] = 0;
    }

    private void revoke() {
        revoked = mode != null;
        for (; unrevokedChildren != 0; unrevokedChildren &= unrevokedChildren - 1) {
            sender.send(lowest(unrevokedChildren), MessageKind.REVOKE, 0);
        }
    }

    private boolean isWanted(RequestKind request) {
        return waitingChildren[request.ordinal()] != 0 || waitingThreads[request.ordinal()] > 0;
    }

    private boolean isIdle() {
        return users == 0 && childrenWithGrants() == 0;
    }

    private int parent() {
        return (rank - 1) / ARITY;
    }

    /** Returns the rank of the first child in a set of bits. */
    private int lowest(int children) {
        return ARITY * rank + 1 + Integer.numberOfTrailingZeros(children);
    }
}
