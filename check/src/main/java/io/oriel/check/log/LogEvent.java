package io.oriel.check.log;

/**
 * The events in a rank's log, each with the numbers that follow it. Ranks are world ranks, a <em>site</em> is the id of a name such as "put at
 * Halo.step(Halo.java:12)", and a <em>scope</em> is 0 for a window or the number of one of its contexts.
 *
 * <p>An event that orders ranks follows a {@link #TICKET}. A rank draws the ticket before a call that others may wait for, and after a call in which it has waited.
 * Replaying the logs in the order of their tickets therefore replays every cause before its effect.
 */
public enum LogEvent {
    /** The value that the rank has drawn from the job's counter. */
    TICKET,
    /** An id, and the text that it stands for in this log. */
    NAME,
    /** The window, its number of ranks, and the text that names it. This is repeated when it is renamed. */
    WINDOW,
    /** The window. */
    WINDOW_FREED,
    /**
     * The window, scope, request or 0, thread, site, the element's ordinal or -1, and one of {@link #FETCHES}, {@link #RETURNS_VALUE} and 0. Ranges
     * follow, up to {@link #END}.
     */
    OPERATION,
    /** A range of an operation: whether it is written, the target, offset, length, stride and number of blocks. */
    TARGET_RANGE,
    /** A range of an operation's buffer that lies in a window: whether it is written, the operation's target, and that window, its rank, the offset and the length. */
    BUFFER_RANGE,
    END,
    /** A load or store: the site, whether it writes, the window, rank, offset and length. */
    LOCAL_ACCESS,
    /** The sites of an operation and of a use of its buffer, and the report. */
    BUFFER_RACE,
    /** The window, scope, target or {@link #ANY}, whether the operations are complete at the target too, and the thread if their results have arrived or else 0. */
    FLUSH,
    /** The window and the request. */
    REQUEST_COMPLETE,
    /** The window, target, offset and length that a scalar atomic has read. */
    FETCHED,
    /** The window, and the ordinal of its new {@link EpochKind}. */
    EPOCH,
    /** The window, target or {@link #ANY}, whether the lock is exclusive, and the site. */
    LOCK,
    /** The window, and the target or {@link #ANY}. */
    UNLOCK,
    /** The window and one origin. */
    POST,
    /** The window and the target. */
    POST_SEEN,
    /** The window and one target. */
    COMPLETE,
    /** The window and one origin. */
    COMPLETE_SEEN,
    /** The window, scope, target and counter. */
    NOTIFY,
    /** The window, the counter, and the value that the program knows it to have reached. */
    NOTIFIED,
    /** Nothing. The ticket is the message's stamp. */
    SEND,
    /** The receiver of a synchronous send. */
    SEND_MATCHED,
    RECEIVE_POSTED,
    /** The stamp, and whether the message was received and not just probed. */
    MESSAGE_SEEN,
    /**
     * The call's scope and number, its number of ranks and this rank's place among them, the site, the names of the call and its operation, and the root.
     * Two counted lists follow, of what the rank sends and expects. An entry has the peer's place, the bytes, the signature's hash, and the type's name and size.
     */
    ENTER,
    /** The call's scope and number, and a counted list of the places of the ranks that it has waited for. */
    LEAVE,
    /** A {@link RankStatus}. */
    STATUS,
    /** The rank has had no room to track a buffer. */
    HISTORY_DROPPED,
    /** The rank asks for the findings. One number tells whether they are then forgotten. */
    QUERY,
    /** The number of the query for which the rank has now sent all its log. */
    CAUGHT_UP,
    /** The log ends. */
    EXIT;

    /** Stands for every rank. */
    public static final int ANY = -1;

    /** Marks an operation that has a result buffer. */
    public static final int FETCHES = 1;

    /** Marks a scalar form that is complete when it returns. */
    public static final int RETURNS_VALUE = 2;
}
