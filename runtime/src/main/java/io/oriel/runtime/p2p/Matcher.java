package io.oriel.runtime.p2p;

import static io.oriel.runtime.Communicator.ANY_SOURCE;
import static io.oriel.runtime.Communicator.ANY_TAG;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Matches messages with receives, the earliest first, in constant time whatever their order. A posted receive is in the
 * queue for the source and tag that it asks for. An unexpected message is in up to four queues, one for each
 * <em>pattern</em> of wildcards that the application has used so far. The caller holds the progress lock.
 */
final class Matcher {
    private static final int EXACT = 0;
    private static final int WILD_SOURCE = 1;
    private static final int WILD_TAG = 2;
    private static final int PATTERNS = 4;

    private final MatchQueues<RecvRequest> receives = new MatchQueues<>();
    private final MatchQueues<UnexpectedMessage> unexpected = new MatchQueues<>();

    /** This set has a bit for each pattern that has been used. */
    private int used = 1 << EXACT;

    private long sequence;

    /** Removes and returns the earliest receive that matches a message. */
    @Nullable
    RecvRequest takeReceive(long context, int worldRank, int tag) {
        RecvRequest earliest = null;
        for (int pattern = EXACT; pattern < PATTERNS; pattern++) {
            if (applies(pattern, context)) {
                RecvRequest first = receives.first(context, source(pattern, worldRank), tag(pattern, tag));
                if (first != null && (earliest == null || first.sequence < earliest.sequence)) {
                    earliest = first;
                }
            }
        }
        if (earliest != null) {
            remove(earliest);
        }
        return earliest;
    }

    /** Returns the earliest unexpected message that a receive would match. */
    @Nullable
    UnexpectedMessage findUnexpected(long context, int worldRank, int tag) {
        int pattern = (worldRank == ANY_SOURCE ? WILD_SOURCE : 0) | (tag == ANY_TAG ? WILD_TAG : 0);
        if ((used & 1 << pattern) == 0) {
            startUsing(pattern);
        }
        return unexpected.first(context, worldRank, tag);
    }

    /** Queues a receive for which {@link #findUnexpected} found nothing. */
    void add(RecvRequest receive, long context, int worldRank, int tag) {
        receive.sequence = sequence++;
        receive.node = receives.add(context, worldRank, tag, receive);
    }

    void add(UnexpectedMessage message) {
        message.sequence = sequence++;
        for (int pattern = EXACT; pattern < PATTERNS; pattern++) {
            enter(message, pattern);
        }
    }

    /** Removes a receive, and tells whether it was still unmatched. */
    boolean remove(RecvRequest receive) {
        if (receive.node == null) {
            return false;
        }
        receives.remove(receive.node);
        receive.node = null;
        return true;
    }

    void remove(UnexpectedMessage message) {
        while (!message.nodes.isEmpty()) {
            unexpected.remove(message.nodes.removeLast());
        }
    }

    private void startUsing(int pattern) {
        used |= 1 << pattern;
        List<UnexpectedMessage> waiting = unexpected.items();
        waiting.sort(Comparator.comparingLong(message -> message.sequence));
        long entered = -1;
        for (UnexpectedMessage message : waiting) {
            if (message.sequence != entered) {
                enter(message, pattern);
                entered = message.sequence;
            }
        }
    }

    private void enter(UnexpectedMessage message, int pattern) {
        if (applies(pattern, message.context)) {
            message.nodes.add(unexpected.add(
                    message.context, source(pattern, message.sender.worldRank), tag(pattern, message.tag), message));
        }
    }

    /** Tells whether a pattern is in use for a context. Collectives, whose contexts are negative, use no wildcards. */
    private boolean applies(int pattern, long context) {
        return pattern == EXACT || (context >= 0 && (used & 1 << pattern) != 0);
    }

    private static int source(int pattern, int worldRank) {
        return (pattern & WILD_SOURCE) == 0 ? worldRank : ANY_SOURCE;
    }

    private static int tag(int pattern, int tag) {
        return (pattern & WILD_TAG) == 0 ? tag : ANY_TAG;
    }

    /** Describes the application's receives and messages that are waiting for each other. */
    List<String> describe() {
        return Stream.concat(
                        receives.describe().stream().sorted().map(source -> "an unmatched receive " + source),
                        unexpected.items().stream()
                                .filter(message -> message.context >= 0)
                                .sorted(Comparator.comparingLong(message -> message.sequence))
                                .map(message -> "an unmatched message of " + message.bytes + " bytes "
                                        + MatchQueues.describe(message.context, message.sender.worldRank, message.tag)))
                .distinct()
                .toList();
    }
}
