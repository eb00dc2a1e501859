package io.oriel.sm;

/**
 * The locks by which a rank sees whether the other ranks of its job still use its heap. Each of them holds shared locks on two bytes of the heap's file, whose random offset is the cookie of the rank's primary
 * receive ring. Locks may lie beyond the end of a file. The kernel releases those when their holder closes the job or dies.
 *
 * @param mapped the offset of the byte that is locked while a peer has the heap mapped. The next byte is locked while the peer's operations
 *     may touch the rank's memory
 */
record PeerLocks(long mapped) {
    static PeerLocks of(long cookie) {
        return new PeerLocks(cookie >>> 2);
    }

    /** Takes both locks for a peer, and returns 0 or a negated error number. */
    int acquire(int file) {
        int result = Syscalls.lockByte(file, mapped, true);
        return result < 0 ? result : Syscalls.lockByte(file, mapped + 1, true);
    }

    void endAccess(int file) {
        Syscalls.lockByte(file, mapped + 1, false);
    }

    boolean isMapped() {
        return Syscalls.isByteLocked(SharedHeap.get().file(), mapped);
    }

    boolean isAccessed() {
        return Syscalls.isByteLocked(SharedHeap.get().file(), mapped + 1);
    }
}
