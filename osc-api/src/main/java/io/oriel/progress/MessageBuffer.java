package io.oriel.progress;

import io.oriel.datatype.layout.Copy;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A bounds-checked view of one message, which is in a transport's receive buffer or in memory that this object owns. An
 * access outside the message throws {@link MalformedMessageException}, so neither a short message nor a wrong offset can
 * corrupt memory. One thread uses a buffer at a time.
 */
public final class MessageBuffer {
    /** Keeps the memory alive if this buffer owns it. */
    private final MemorySegment owned;

    private long address;
    private int length;

    /** Allocates a buffer in which to write messages of up to that many bytes. */
    public MessageBuffer(int capacity) {
        owned = Arena.ofAuto().allocate(capacity, Long.BYTES);
        wrap(owned.address(), capacity);
    }

    /** Makes this buffer a view of a message that lies elsewhere. */
    public MessageBuffer wrap(long address, int length) {
        this.address = address;
        this.length = length;
        return this;
    }

    public int length() {
        return length;
    }

    /** Returns the address of a range of the message, after checking that all of the range is inside. */
    public long address(int offset, long bytes) {
        if ((offset | bytes | (length - offset - bytes)) < 0) {
            throw new MalformedMessageException(
                    "it has " + length + " bytes, but needs " + bytes + " at offset " + offset);
        }
        return address + offset;
    }

    public byte getByte(int offset) {
        return UnsafeMemory.getByte(address(offset, Byte.BYTES));
    }

    public MessageBuffer putByte(int offset, byte value) {
        UnsafeMemory.putByte(address(offset, Byte.BYTES), value);
        return this;
    }

    public short getShort(int offset) {
        return UnsafeMemory.getShort(address(offset, Short.BYTES));
    }

    public MessageBuffer putShort(int offset, short value) {
        UnsafeMemory.putShort(address(offset, Short.BYTES), value);
        return this;
    }

    public int getInt(int offset) {
        return UnsafeMemory.getInt(address(offset, Integer.BYTES));
    }

    public MessageBuffer putInt(int offset, int value) {
        UnsafeMemory.putInt(address(offset, Integer.BYTES), value);
        return this;
    }

    public long getLong(int offset) {
        return UnsafeMemory.getLong(address(offset, Long.BYTES));
    }

    public MessageBuffer putLong(int offset, long value) {
        UnsafeMemory.putLong(address(offset, Long.BYTES), value);
        return this;
    }

    /** Reads a constant of an enum, which travels as its ordinal in one byte. */
    public <T> T getEnum(int offset, T[] constants) {
        int ordinal = getByte(offset);
        MalformedMessageException.require(ordinal >= 0 && ordinal < constants.length, "it names an unknown constant");
        return constants[ordinal];
    }

    public MessageBuffer putEnum(int offset, Enum<?> constant) {
        return putByte(offset, (byte) constant.ordinal());
    }

    public byte[] getBytes(int offset, int count) {
        long from = address(offset, count);
        byte[] bytes = new byte[count];
        Copy.bytes(null, from, bytes, 0, count);
        return bytes;
    }

    public MessageBuffer putBytes(int offset, byte[] bytes) {
        Copy.bytes(bytes, 0, null, address(offset, bytes.length), bytes.length);
        return this;
    }
}
