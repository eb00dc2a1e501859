package io.oriel.rdma.ucx;

import io.oriel.transport.AtomicCapabilities;

/**
 * The atomics that the UCX transport offers. They update one integer in a call, and only add or swap. They are ordered
 * because {@link UcxRemoteMemory} puts a fence between them.
 */
record UcxAtomics(boolean byCpu) implements AtomicCapabilities {
    static final int MISSING = -1;

    static int opcode(Operation operation) {
        return switch (operation) {
            case READ, ADD -> Ucp.ATOMIC_ADD;
            case SWAP -> Ucp.ATOMIC_SWAP;
            case COMPARE_AND_SWAP -> Ucp.ATOMIC_CSWAP;
            // UCX has bitwise atomics, but Debian's 1.13.1 combines the integer with itself when a process targets its
            // own memory.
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
