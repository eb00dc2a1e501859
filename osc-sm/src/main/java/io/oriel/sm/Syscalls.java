package io.oriel.sm;

import static io.oriel.ffi.Libc.EINTR;
import static io.oriel.ffi.Libc.callInt;
import static io.oriel.ffi.Libc.callLong;
import static io.oriel.ffi.Libc.find;
import static io.oriel.ffi.Libc.threadScratch;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The system calls that this transport needs. Each returns a result or a negated error number. */
final class Syscalls {
    static final int EPERM = 1;
    static final int ESRCH = 3;
    static final int ENOSYS = 38;

    private static final int CLOEXEC_READ_WRITE = 0x80002;
    private static final int MFD_CLOEXEC = 1;
    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_SHARED = 1;
    private static final int MAP_FIXED_PRIVATE_ANONYMOUS_NORESERVE = 0x10 | 0x2 | 0x20 | 0x4000;
    private static final int FALLOC_FL_PUNCH_HOLE_KEEP_SIZE = 3;
    private static final int MADV_REMOVE = 9;
    private static final int LOCK_SH = 1;
    private static final int LOCK_EX = 2;
    private static final int LOCK_NB = 4;
    private static final int F_OFD_GETLK = 36;
    private static final int F_OFD_SETLK = 37;
    private static final short F_RDLCK = 0;
    private static final short F_WRLCK = 1;
    private static final short F_UNLCK = 2;
    private static final int PR_GET_DUMPABLE = 3;
    private static final int FUTEX_WAIT = 0;
    private static final int FUTEX_WAKE = 1;
    private static final int PR_SET_PTRACER = 0x59616d61;
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private static final int SYS_FUTEX = switch (System.getProperty("os.arch")) {
        case "amd64" -> 202;
        case "aarch64", "riscv64" -> 98;
        default ->
            throw new OrielException(
                    ErrorClass.OTHER,
                    "Oriel runs on amd64, aarch64 and riscv64, not on " + System.getProperty("os.arch"));
    };

    private static final MemorySegment MEMFD_CREATE = find("memfd_create");
    private static final MemorySegment OPEN = find("open");
    private static final MemorySegment CLOSE = find("close");
    private static final MemorySegment FTRUNCATE = find("ftruncate");
    private static final MemorySegment FALLOCATE = find("fallocate");
    private static final MemorySegment FLOCK = find("flock");
    private static final MemorySegment FCNTL = find("fcntl");
    private static final MemorySegment GETEUID = find("geteuid");
    private static final MemorySegment GETEGID = find("getegid");
    private static final MemorySegment MMAP = find("mmap");
    private static final MemorySegment MUNMAP = find("munmap");
    private static final MemorySegment MADVISE = find("madvise");
    private static final MemorySegment SYSCALL = find("syscall");
    private static final MemorySegment PRCTL = find("prctl");
    private static final MemorySegment GETPID = find("getpid");
    private static final MemorySegment GETPPID = find("getppid");
    private static final MemorySegment PROCESS_VM_READV = find("process_vm_readv");
    private static final MemorySegment PROCESS_VM_WRITEV = find("process_vm_writev");

    private Syscalls() {}

    static int createMemoryFile(String name) {
        try (Arena arena = Arena.ofConfined()) {
            return callInt(MEMFD_CREATE, arena.allocateFrom(name).address(), MFD_CLOEXEC, 0, 0);
        }
    }

    static int open(String path) {
        try (Arena arena = Arena.ofConfined()) {
            return callInt(OPEN, arena.allocateFrom(path).address(), CLOEXEC_READ_WRITE, 0, 0);
        }
    }

    static void close(int file) {
        callInt(CLOSE, file, 0, 0, 0);
    }

    static int resize(int file, long bytes) {
        return callInt(FTRUNCATE, file, bytes, 0, 0);
    }

    /** Allocates the pages of a range of the file now, so that touching it later cannot fail. */
    static int commit(int file, long offset, long bytes) {
        int result;
        do {
            result = callInt(FALLOCATE, file, 0, offset, bytes);
        } while (result == -EINTR);
        return result;
    }

    /** Returns the pages of a range to the system. The range reads as zeros afterwards. */
    static int punchHole(int file, long offset, long bytes) {
        return callInt(FALLOCATE, file, FALLOC_FL_PUNCH_HOLE_KEEP_SIZE, offset, bytes);
    }

    /**
     * Works like {@link #punchHole}, for whole mapped pages. Registration caches notice this call, and miss the other.
     */
    static int removePages(long address, long bytes) {
        return callInt(MADVISE, address, bytes, MADV_REMOVE, 0);
    }

    static void unmap(long address, long bytes) {
        callInt(MUNMAP, address, bytes, 0, 0);
    }

    static boolean tryLock(int file, boolean exclusive) {
        return callInt(FLOCK, file, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB, 0, 0) == 0;
    }

    /** Takes or releases a shared lock on one byte. The lock belongs to the open file, and ends when that is closed and unmapped. */
    static int lockByte(int file, long offset, boolean locked) {
        return callInt(FCNTL, file, F_OFD_SETLK, describeLock(locked ? F_RDLCK : F_UNLCK, offset), 0);
    }

    /** Tells whether another open file holds a lock on a byte. */
    static boolean isByteLocked(int file, long offset) {
        long lock = describeLock(F_WRLCK, offset);
        return callInt(FCNTL, file, F_OFD_GETLK, lock, 0) < 0 || UnsafeMemory.getInt(lock) != F_UNLCK;
    }

    /** Fills a {@code struct flock}. Its first word holds the type, and SEEK_SET, which is 0. */
    private static long describeLock(short type, long offset) {
        long lock = threadScratch();
        UnsafeMemory.putLong(lock, type);
        UnsafeMemory.putLong(lock + 8, offset);
        UnsafeMemory.putLong(lock + 16, 1);
        UnsafeMemory.putLong(lock + 24, 0);
        return lock;
    }

    /** Returns this process's effective user and group. */
    static String credentials() {
        return Long.toString((long) callInt(GETEUID, 0, 0, 0, 0) << Integer.SIZE ^ callInt(GETEGID, 0, 0, 0, 0));
    }

    /** Tells whether other processes of the user may open this one's files in {@code /proc}. File capabilities forbid that. */
    static boolean isDumpable() {
        return callInt(PRCTL, PR_GET_DUMPABLE, 0, 0, 0) == 1;
    }

    static long map(int file, long offset, long bytes) {
        return callLong(MMAP, 0, bytes, PROT_READ_WRITE, MAP_SHARED, file, offset);
    }

    /** Replaces a mapping with anonymous memory, so that a late access cannot crash the JVM. */
    static void replaceWithAnonymous(long address, long bytes) {
        callLong(MMAP, address, bytes, PROT_READ_WRITE, MAP_FIXED_PRIVATE_ANONYMOUS_NORESERVE, -1, 0);
    }

    static void futexWait(long address, int expected, long nanos) {
        long timespec = threadScratch();
        UnsafeMemory.putLong(timespec, nanos / NANOS_PER_SECOND);
        UnsafeMemory.putLong(timespec + 8, nanos % NANOS_PER_SECOND);
        callLong(SYSCALL, SYS_FUTEX, address, FUTEX_WAIT, expected, timespec, 0);
    }

    static void futexWake(long address) {
        callLong(SYSCALL, SYS_FUTEX, address, FUTEX_WAKE, 1, 0, 0);
    }

    static int pid() {
        return callInt(GETPID, 0, 0, 0, 0);
    }

    /**
     * Lets the launcher's descendants copy this process's memory under Yama. Without Yama the call fails, which is
     * harmless.
     */
    static void allowPtraceBySiblings() {
        callInt(PRCTL, PR_SET_PTRACER, callInt(GETPPID, 0, 0, 0, 0), 0, 0);
    }

    /**
     * Copies to or from another process, and returns the number of bytes. That is at most 2 GiB, and fewer if a page is
     * invalid.
     */
    static long processVmCopy(boolean write, int pid, long local, long remote, long bytes) {
        long iovecs = threadScratch();
        UnsafeMemory.putLong(iovecs, local);
        UnsafeMemory.putLong(iovecs + 8, bytes);
        UnsafeMemory.putLong(iovecs + 16, remote);
        UnsafeMemory.putLong(iovecs + 24, bytes);
        MemorySegment function = write ? PROCESS_VM_WRITEV : PROCESS_VM_READV;
        // The JDK allocates to capture errno, so only a call that has failed, and thus copied nothing, is repeated for
        // it.
        long copied = NativeCalls.call(function, pid, iovecs, 1, iovecs + 16, 1, 0);
        return copied >= 0 ? copied : callLong(function, pid, iovecs, 1, iovecs + 16, 1, 0);
    }
}
