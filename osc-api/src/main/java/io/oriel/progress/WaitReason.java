package io.oriel.progress;

/** What a wait depends on. That decides whether the wait can still end, and how it is reported. */
public enum WaitReason {
    /** A call that the peer's application has yet to make. The wait fails once the peer has finalised. */
    MATCHING_CALL,

    /** The peer's progress engine, which takes and answers messages until the peer exits. */
    REPLY,

    /** The holders of a lock among ranks. Only the waiter can name them, so it logs a long wait itself. */
    LOCK,

    /** A thread or process that is inside a short critical section. */
    CRITICAL_SECTION,

    /** The same, for a waiter that holds a lock which a message handler may need. It must not drive progress. */
    CRITICAL_SECTION_WITHOUT_PROGRESS
}
