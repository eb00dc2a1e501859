package mpi;

import io.oriel.datatype.layout.TypeBuilder;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.OrielException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Describes a record in a byte buffer, and provides its datatype. A subclass adds the fields, and reads and writes them
 * in its {@link Data}. Each {@code add} method returns the new field's offset in bytes, and leaves no padding before
 * the field.
 *
 * <p>The first call that needs the type or the extent fixes the layout. Adding a field after that throws
 * {@link IllegalStateException}. Adding a field of negative length throws {@link IllegalArgumentException}.
 */
@SuppressWarnings("TypeParameterUnusedInFormals") // Programs assign the result of getData without a cast.
public abstract class Struct {
    private static final ByteBuffer NO_BUFFER = ByteBuffer.allocate(0);

    private final TypeBuilder fields = TypeBuilder.struct();

    /** The offset of the next field. Once the type is made, this is its extent. */
    private int extent;

    private volatile @Nullable Datatype type;

    /** Creates a struct without fields. */
    public Struct() {}

    /** Returns a new instance of the subclass's own {@link Data}. */
    protected abstract Data newData();

    /** Returns the datatype of one record. */
    public final Datatype getType() throws MPIException {
        Datatype known = type;
        return known == null ? makeType() : known;
    }

    /**
     * Returns the number of bytes from one record to the next, which includes the padding that C would add at the end.
     */
    public final int getExtent() throws MPIException {
        getType();
        return extent;
    }

    /** Returns a view of the first record in a buffer, in the buffer's byte order. */
    public final <T extends Data> T getData(ByteBuffer buffer) throws MPIException {
        return getData(buffer, 0);
    }

    /** Returns a view of the record at an index. */
    public final <T extends Data> T getData(ByteBuffer buffer, int index) throws MPIException {
        return view(buffer, Math.multiplyExact(index, getExtent()));
    }

    /** Returns a view of the first record in an array, in native order. */
    public final <T extends Data> T getData(byte[] array) throws MPIException {
        return getData(array, 0);
    }

    /** Returns a view of the record at an index. */
    public final <T extends Data> T getData(byte[] array, int index) throws MPIException {
        return getData(ByteBuffer.wrap(array).order(ByteOrder.nativeOrder()), index);
    }

    /** Sets the offset of the next field, and returns this struct. */
    public final synchronized Struct setOffset(int offset) {
        checkNotFixed();
        extent = offset;
        return this;
    }

    /** Adds a {@code byte}. */
    public final int addByte() {
        return addByte(1);
    }

    /** Adds an array of {@code byte}. */
    public final int addByte(int length) {
        return add(Datatype.of(MPI.BYTE), length);
    }

    /** Adds a {@code char}. */
    public final int addChar() {
        return addChar(1);
    }

    /** Adds an array of {@code char}. */
    public final int addChar(int length) {
        return add(Datatype.of(MPI.CHAR), length);
    }

    /** Adds a {@code short}. */
    public final int addShort() {
        return addShort(1);
    }

    /** Adds an array of {@code short}. */
    public final int addShort(int length) {
        return add(Datatype.of(MPI.SHORT), length);
    }

    /** Adds an {@code int}. */
    public final int addInt() {
        return addInt(1);
    }

    /** Adds an array of {@code int}. */
    public final int addInt(int length) {
        return add(Datatype.of(MPI.INT), length);
    }

    /** Adds a {@code long}. */
    public final int addLong() {
        return addLong(1);
    }

    /** Adds an array of {@code long}. */
    public final int addLong(int length) {
        return add(Datatype.of(MPI.LONG), length);
    }

    /** Adds a {@code float}. */
    public final int addFloat() {
        return addFloat(1);
    }

    /** Adds an array of {@code float}. */
    public final int addFloat(int length) {
        return add(Datatype.of(MPI.FLOAT), length);
    }

    /** Adds a {@code double}. */
    public final int addDouble() {
        return addDouble(1);
    }

    /** Adds an array of {@code double}. */
    public final int addDouble(int length) {
        return add(Datatype.of(MPI.DOUBLE), length);
    }

    /** Adds a nested record. */
    public final int addStruct(Struct struct) throws MPIException {
        return addStruct(struct, 1);
    }

    /** Adds an array of nested records. */
    public final int addStruct(Struct struct, int length) throws MPIException {
        return addData(struct.getType(), length);
    }

    /** Adds an element of any datatype. */
    public final int addData(Datatype type) throws MPIException {
        return addData(type, 1);
    }

    /** Adds an array of any datatype. */
    public final int addData(Datatype type, int length) throws MPIException {
        return add(Errhandler.general().call(() -> Datatype.of(type)), length);
    }

    private synchronized int add(TypeMap element, int length) {
        checkNotFixed();
        int offset = extent;
        try {
            int end = Datatype.toInt(offset + element.extent() * length, "end of the field");
            var _ = element.bytes(length);
            fields.add(offset, length, element);
            extent = end;
        } catch (OrielException e) {
            throw new IllegalArgumentException("cannot add " + length + " of " + element + ": " + e.reason(), e);
        }
        return offset;
    }

    private void checkNotFixed() {
        if (type != null) {
            throw new IllegalStateException("the struct's layout is fixed, because its type or extent has been used");
        }
    }

    private synchronized Datatype makeType() throws MPIException {
        Datatype made = type;
        if (made == null) {
            made = Datatype.struct(fields::build);
            extent = made.getExtent();
            type = made;
        }
        return made;
    }

    @SuppressWarnings("unchecked") // The caller names the class that its own newData returns.
    private <T extends Data> T view(ByteBuffer buffer, int start) {
        Data data = newData();
        data.buffer = buffer;
        data.start = start;
        return (T) data;
    }

    /**
     * A view of one record. A {@code field} is the offset that an {@code add} returned, and an {@code index} chooses an
     * element of an array field.
     */
    @SuppressWarnings("ClassCanBeStatic") // The class files of existing programs pass the struct to this constructor.
    public abstract class Data {
        private ByteBuffer buffer = NO_BUFFER;
        private int start;

        /** Creates a view, which {@code getData} then points at a record. */
        public Data() {}

        /** Returns a view of the buffer that starts at this record, for example in order to send it. */
        public final ByteBuffer getBuffer() {
            return MPI.slice(buffer, start);
        }

        protected final byte getByte(int field) {
            return buffer.get(start + field);
        }

        protected final byte getByte(int field, int index) {
            return getByte(field + index);
        }

        protected final void putByte(int field, byte value) {
            buffer.put(start + field, value);
        }

        protected final void putByte(int field, int index, byte value) {
            putByte(field + index, value);
        }

        protected final char getChar(int field) {
            return buffer.getChar(start + field);
        }

        protected final char getChar(int field, int index) {
            return getChar(field + index * Character.BYTES);
        }

        protected final void putChar(int field, char value) {
            buffer.putChar(start + field, value);
        }

        protected final void putChar(int field, int index, char value) {
            putChar(field + index * Character.BYTES, value);
        }

        protected final short getShort(int field) {
            return buffer.getShort(start + field);
        }

        protected final short getShort(int field, int index) {
            return getShort(field + index * Short.BYTES);
        }

        protected final void putShort(int field, short value) {
            buffer.putShort(start + field, value);
        }

        protected final void putShort(int field, int index, short value) {
            putShort(field + index * Short.BYTES, value);
        }

        protected final int getInt(int field) {
            return buffer.getInt(start + field);
        }

        protected final int getInt(int field, int index) {
            return getInt(field + index * Integer.BYTES);
        }

        protected final void putInt(int field, int value) {
            buffer.putInt(start + field, value);
        }

        protected final void putInt(int field, int index, int value) {
            putInt(field + index * Integer.BYTES, value);
        }

        protected final long getLong(int field) {
            return buffer.getLong(start + field);
        }

        protected final long getLong(int field, int index) {
            return getLong(field + index * Long.BYTES);
        }

        protected final void putLong(int field, long value) {
            buffer.putLong(start + field, value);
        }

        protected final void putLong(int field, int index, long value) {
            putLong(field + index * Long.BYTES, value);
        }

        protected final float getFloat(int field) {
            return buffer.getFloat(start + field);
        }

        protected final float getFloat(int field, int index) {
            return getFloat(field + index * Float.BYTES);
        }

        protected final void putFloat(int field, float value) {
            buffer.putFloat(start + field, value);
        }

        protected final void putFloat(int field, int index, float value) {
            putFloat(field + index * Float.BYTES, value);
        }

        protected final double getDouble(int field) {
            return buffer.getDouble(start + field);
        }

        protected final double getDouble(int field, int index) {
            return getDouble(field + index * Double.BYTES);
        }

        protected final void putDouble(int field, double value) {
            buffer.putDouble(start + field, value);
        }

        protected final void putDouble(int field, int index, double value) {
            putDouble(field + index * Double.BYTES, value);
        }

        /** Returns a view of a nested record. */
        protected final <S extends Struct, D extends Struct.Data> D getData(S struct, int field) {
            return getData(struct, field, 0);
        }

        /** Returns a view of one element of an array of nested records. */
        protected final <S extends Struct, D extends Struct.Data> D getData(S struct, int field, int index) {
            Struct nested = struct;
            return nested.view(buffer, start + field + index * nested.extent);
        }

        /** Returns a view of the buffer that starts at a field of any datatype. */
        protected final ByteBuffer getBuffer(Datatype type, int field) {
            return MPI.slice(buffer, start + field);
        }

        /** Returns a view of the buffer that starts at an element of an array field of any datatype. */
        protected final ByteBuffer getBuffer(Datatype type, int field, int index) throws MPIException {
            long stride = Errhandler.general().call(() -> Datatype.of(type).extent());
            return getBuffer(type, Math.toIntExact(field + index * stride));
        }
    }
}
