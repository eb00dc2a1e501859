package io.oriel.sm;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** The address by which the other processes of a node find a process's shared heap and receive ring. */
record SmAddress(String node, int pid, int file, HeapOffset ring, long cookie) {
    /**
     * Returns this node's identity. It needs both parts, because hosts in one kernel's namespaces share the boot id,
     * and cloned machines may share a name.
     */
    static String thisNode() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname"))
                    .concat(Files.readString(Path.of("/proc/sys/kernel/random/boot_id")));
        } catch (IOException e) {
            throw new OrielException(ErrorClass.OTHER, "Oriel needs Linux with /proc mounted: " + e, e);
        }
    }

    static SmAddress read(byte[] bytes) {
        ByteBuffer from = ByteBuffer.wrap(bytes);
        int pid = from.getInt();
        int file = from.getInt();
        HeapOffset inbox = HeapOffset.read(from);
        long cookie = from.getLong();
        String node = new String(bytes, from.position(), from.remaining(), StandardCharsets.UTF_8);
        return new SmAddress(node, pid, file, inbox, cookie);
    }

    byte[] toBytes() {
        byte[] name = node.getBytes(StandardCharsets.UTF_8);
        ByteBuffer to = ByteBuffer.allocate(2 * Integer.BYTES + HeapOffset.BYTES + Long.BYTES + name.length);
        return ring.write(to.putInt(pid).putInt(file)).putLong(cookie).put(name).array();
    }
}
