package io.oriel.rdma.ucx;

import io.oriel.transport.AtomicCapabilities;

/** UCX's atomics: one word a call, only sums and swaps, and in order because {@link UcxRemoteMemory} fences them. */
record UcxAtomics(boolean byCpu) implements AtomicCapabilities {
    static final int MISSING = -1;

    static int opcode(Operation operation) {
        return switch (operation) {
            case READ, ADD -> Ucp.ATOMIC_ADD;
            case SWAP -> Ucp.ATOMIC_SWAP;
            case COMPARE_AND_SWAP -> Ucp.ATOMIC_CSWAP;
            // UCX has these, but Debian's 1.13.1 combines the word with itself when a process targets its own memory.
            case AND, OR, XOR -> MISSING;
            case MIN, MAX, UNSIGNED_MIN, UNSIGNED_MAX -> MISSING;
        };
    }

    static boolean offers(Operation operation, int width) {
        return opcode(operation) != MISSING && (width == Integer.BYTES || width == Long.BYTES);
    }

    @Override
    public int maxWords(Operation operation, int width) {
        return offers(operation, width) ? 1 : 0;
    }

    @Override
    public boolean ordered() {
        return true;
    }
}
