package io.oriel.lock;

import org.jspecify.annotations.Nullable;

/**
 * One rank's state in the protocol of a {@link TreeLock}. It neither waits nor locks, and one thread uses it at a time.
 *
 * <p>The root decides which of the two modes holds the lock, and hands out <em>grants</em> of that mode. A node asks its
 * parent for a grant once, and then serves its own threads and its children from it. It keeps the grant after its last
 * user has left. When the other mode is wanted, the root revokes the grants down the tree; each node returns its grant
 * once its threads and children have returned theirs. The modes take turns, so neither starves.
 *
 * <p>An exclusive lock that has to pass a waiting {@code lockAll} asks with {@link RequestKind#PASS}. The root answers, as
 * its {@link PassingSchedule} allows, with a grant that is revoked from the start.
 */
final class TreeNode {
    /** The most children of a node. The children of rank r are the ranks from {@code ARITY * r + 1} on. */
    static final int ARITY = 8;

    /** What a thread or a child asks for. The first two are also the modes of the lock. */
    enum RequestKind {
        ALL,
        EXCLUSIVE,
        PASS
    }

    /** What nodes send each other. Each comes with a number, whose meaning is given here. */
    enum MessageKind {
        /** To the parent: the ordinal of a {@link RequestKind}. */
        REQUEST,
        /** To a child: the bits {@code GRANT_*}. */
        GRANT,
        /** To a child: nothing. */
        REVOKE,
        /**
         * To the parent: how many grants the node returns. Returning exclusive grants also cancels what the node has
         * asked for exclusive locks, and it asks again for what it still needs. A request that has passed leaves such a
         * question behind, which would revoke the next {@code lockAll} for nobody.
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

    /** By child, the grants that it has not returned; and a bit for each child that has yet to be told of a revocation. */
    private final int[] childGrants = new int[ARITY];

    private int unrevokedChildren;

    // By request: a bit for each child that waits, the threads that wait, and whether the parent has been asked.
    private final int[] waitingChildren = new int[REQUEST_KINDS.length];
    private final int[] waitingThreads = new int[REQUEST_KINDS.length];
    private final boolean[] asked = new boolean[REQUEST_KINDS.length];

    /** By request, how often its waiting threads have been served. They are served all at once. */
    private final long[] turns = new long[REQUEST_KINDS.length];

    /** Whether the threads that were served last had to wait for holders of the other mode. */
    private boolean contended;

    private @Nullable PassingSchedule schedule;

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

    /** Adds an exclusive user beside those that this node has, even if their grant is revoked. */
    boolean tryJoinExclusive() {
        boolean allowed = mode == RequestKind.EXCLUSIVE && users > 0;
        users += allowed ? 1 : 0;
        return allowed;
    }

    /** Queues a thread, and returns its turn. The thread is a user once {@link #isServed} says so. */
    long enqueue(RequestKind request) {
        long turn = turns[request.ordinal()];
        waitingThreads[request.ordinal()]++;
        advance(false);
        return turn;
    }

    boolean isServed(RequestKind request, long turn) {
        return turns[request.ordinal()] != turn;
    }

    /** Takes a thread out of the queue. Returns false if it has been served meanwhile. */
    boolean withdraw(RequestKind request, long turn) {
        boolean waits = !isServed(request, turn);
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

    /** Takes a message. One that cannot come from its sender is ignored. */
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
                waitingChildren[RequestKind.PASS.ordinal()] &= ~(1 << child);
            }
        } else if (message == MessageKind.GRANT && fromParent) {
            accept(number);
        } else if (message == MessageKind.REVOKE && fromParent) {
            revoke();
        }
        advance(message == MessageKind.GRANT && (number & GRANT_CONTENDED) != 0);
    }

    /** Does all that the node's state allows. The root also needs this from time to time, for its schedule. */
    void advance() {
        advance(false);
    }

    private void advance(boolean afterContention) {
        if (mode != null && !revoked) {
            serve(mode, afterContention);
            if (mode == RequestKind.EXCLUSIVE) {
                serve(RequestKind.PASS, afterContention);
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
                asked[RequestKind.PASS.ordinal()] = false;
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
        boolean wantsExclusive = isWanted(RequestKind.EXCLUSIVE) || isWanted(RequestKind.PASS);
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
        } else if (revoked && mode == RequestKind.EXCLUSIVE && isWanted(RequestKind.PASS)) {
            schedule = schedule == null ? new PassingSchedule() : schedule;
            if (schedule.allows(true)) {
                serve(RequestKind.PASS, true);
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
        asked[RequestKind.PASS.ordinal()] &= mode == RequestKind.ALL;
        if (revoked) {
            serve(RequestKind.PASS, true);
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
