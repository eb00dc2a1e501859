package io.oriel.error;

/** The MPI error class of an {@link OrielException}, which says what kind of rule was broken. */
public enum ErrorClass {
    /** A buffer is missing, too small, closed, read-only, or of a kind that the call cannot use. */
    BUFFER(1),
    /** A count is negative, or overflows. */
    COUNT(2),
    /** A datatype is malformed, or does not suit the call or the other side's type. */
    TYPE(3),
    /** A message tag is out of range. */
    TAG(4),
    /** A communicator was freed, or does not suit the call. */
    COMM(5),
    /** A rank is not in the group. */
    RANK(6),
    /** A request does not suit the call. */
    REQUEST(7),
    /** The root of a collective is not in the group. */
    ROOT(8),
    /** A group does not suit the call. */
    GROUP(9),
    /** An operation is not defined on the type, or not allowed in the call. */
    OP(10),
    /** A communicator lacks the topology that the call needs. */
    TOPOLOGY(11),
    /** The dimensions of a grid are invalid. */
    DIMS(12),
    /** An argument or setting is invalid in a way that no other class names. */
    ARG(13),
    /** The destination is shorter than the data. */
    TRUNCATE(15),
    /** The failure has nothing to do with the call's arguments. An example is a call after the job was closed. */
    OTHER(16),
    /** Oriel itself has a bug. */
    INTERN(17),
    /** An assertion is not one that the call takes. */
    ASSERT(22),
    /** Memory cannot be exposed or detached. */
    BASE(24),
    /** A displacement or displacement unit is invalid. */
    DISP(26),
    /** An info key is invalid. */
    INFO_KEY(31),
    /** The value of an info key is invalid. */
    INFO_VALUE(33),
    /** An attribute key is invalid. */
    KEYVAL(36),
    /** A lock type is invalid. */
    LOCKTYPE(37),
    /** Memory or file descriptors ran out. */
    NO_MEM(39),
    /** The ranks of a collective call disagree on an argument. */
    NOT_SAME(40),
    /** A call does not fit the epochs that are open. */
    RMA_SYNC(47),
    /** A window's size is invalid. */
    SIZE(49),
    /** A window was freed. */
    WIN(53),
    /** An access lies outside the target's window, or in memory that is not attached. */
    RMA_RANGE(68),
    /** Memory cannot be attached. */
    RMA_ATTACH(69),
    /** The window's flavour does not allow the call. */
    RMA_FLAVOR(70),
    /** The ranks cannot share memory. */
    RMA_SHARED(71),
    /** A rank that the call needs has died, or has left the job. */
    PROC_FAILED(75);

    private final int code;

    ErrorClass(int code) {
        this.code = code;
    }

    /** Returns Open MPI's number for this class, which is also the exit status after a fatal error. */
    public int code() {
        return code;
    }
}
