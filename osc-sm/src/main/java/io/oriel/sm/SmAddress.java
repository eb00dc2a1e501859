package io.oriel.sm;

import io.oriel.transport.KernelIdentity;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** The address by which the other processes of a node find a process's shared heap and receive ring. */
record SmAddress(String node, int pid, int file, HeapOffset ring, long cookie) {
    /**
     * Returns the identity of this node, which two processes share if they can open each other's heaps. It includes the host name,
     * because virtual hosts on one kernel count as separate nodes. A process that {@code /proc} hides is a node of its own.
     */
    static String thisNode() {
        String pid = Integer.toString(Syscalls.pid());
        return String.join(
                " ",
                KernelIdentity.hostName(),
                KernelIdentity.bootId(),
                KernelIdentity.namespace("pid"),
                KernelIdentity.namespace("user"),
                Syscalls.credentials(),
                KernelIdentity.privileges(),
                Syscalls.isDumpable() && pid.equals(KernelIdentity.pidInProc()) ? "" : pid);
    }

    static SmAddress read(byte[] bytes) {
        ByteBuffer from = ByteBuffer.wrap(bytes);
        int pid = from.getInt();
        int file = from.getInt();
        HeapOffset ring = HeapOffset.read(from);
        long cookie = from.getLong();
        String node = new String(bytes, from.position(), from.remaining(), StandardCharsets.UTF_8);
        return new SmAddress(node, pid, file, ring, cookie);
    }

    byte[] toBytes() {
        byte[] name = node.getBytes(StandardCharsets.UTF_8);
        ByteBuffer to = ByteBuffer.allocate(2 * Integer.BYTES + HeapOffset.BYTES + Long.BYTES + name.length);
        return ring.write(to.putInt(pid).putInt(file)).putLong(cookie).put(name).array();
    }
}
