package mpi;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeBuilder;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The layout of one element of a transfer. Sizes and bounds count elements of the datatype's <em>base type</em>,
 * rounded down. The base type is the Java type that the datatype is built from, or {@code byte} for structs and pairs.
 */
public final class Datatype implements Freeable, Cloneable {
    private final BaseType base;
    private final @Nullable PredefinedType element;
    private final Keyvals attributes = new Keyvals(Datatype.class);
    private volatile String name;

    /** This field is null once the type is freed. */
    private @Nullable TypeMap map;

    /** This field is set on first use. A race only creates the value twice. */
    private @Nullable TypeMap untyped;

    Datatype(io.oriel.datatype.@Nullable Datatype type, BaseType base, String name) {
        this.map = (TypeMap) type;
        this.element = map == null ? null : map.elementType();
        this.base = base;
        this.name = name;
    }

    static TypeMap of(@Nullable Datatype type) {
        TypeMap map = type == null ? null : type.map;
        if (map == null) {
            throw new OrielException(
                    ErrorClass.TYPE,
                    type == null ? "the datatype is null" : "the datatype was freed, or is MPI.DATATYPE_NULL");
        }
        return map;
    }

    /**
     * Works like {@link #of(Datatype)}. Unless {@code typed} is true, the result consists of bytes, which match any
     * type.
     */
    static TypeMap of(Datatype type, boolean typed) {
        TypeMap map = of(type);
        return typed ? map : type.untyped(map);
    }

    /** Tells whether two types are built from the same single predefined type. */
    static boolean haveSameElements(@Nullable Datatype first, @Nullable Datatype second) {
        return first != null && second != null && first.element != null && first.element == second.element;
    }

    /**
     * Tells whether a put or get can use its types as they are. In the commonest case both are the same, and neither is
     * inspected.
     */
    @SuppressWarnings("ReferenceEquality") // Handles are compared by identity.
    static boolean haveSameElements(
            @Nullable Datatype first, int firstCount, @Nullable Datatype second, int secondCount) {
        return (first == second && firstCount == secondCount) || haveSameElements(first, second);
    }

    /** Returns a type of {@code count} elements, each of which starts one extent after the previous one. */
    public static Datatype createContiguous(int count, Datatype oldType) throws MPIException {
        return derive(oldType, old -> io.oriel.datatype.Datatype.contiguous(count, old));
    }

    /**
     * Returns a type of {@code count} blocks of {@code blockLength} elements. The blocks start {@code stride} extents
     * apart.
     */
    public static Datatype createVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, old -> io.oriel.datatype.Datatype.vector(count, blockLength, stride, old));
    }

    /** Works like {@link #createVector}, but the stride is in bytes. */
    public static Datatype createHVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, old -> io.oriel.datatype.Datatype.hvector(count, blockLength, stride, old));
    }

    /** Returns a type with a block for each length, at displacements that count extents of the old type. */
    public static Datatype createIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(
                oldType,
                old -> io.oriel.datatype.Datatype.indexed(
                        lengths(blockLengths), places(displacements, blockLengths), old));
    }

    /** Works like {@link #createIndexed}, but the displacements are in bytes. */
    public static Datatype createHIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(
                oldType,
                old -> io.oriel.datatype.Datatype.hindexed(
                        lengths(blockLengths), places(displacements, blockLengths), old));
    }

    /** Returns a type with a block for each length. Each block has its own type, and a displacement in bytes. */
    public static Datatype createStruct(int[] blockLengths, int[] displacements, Datatype[] types) throws MPIException {
        return struct(() -> io.oriel.datatype.Datatype.struct(
                lengths(blockLengths),
                places(displacements, blockLengths),
                Arrays.stream(Errhandler.required(types, "array of types"))
                        .limit(blockLengths.length)
                        .map(Datatype::of)
                        .toArray(TypeMap[]::new)));
    }

    /** Returns a type with the same data and a new lower bound and extent, both in bytes. */
    public static Datatype createResized(Datatype oldType, int lowerBound, int extent) throws MPIException {
        return derive(oldType, old -> io.oriel.datatype.Datatype.resized(old, lowerBound, extent));
    }

    /** Returns a new type with the same layout and attributes. */
    public Datatype dup() throws MPIException {
        Datatype duplicate = derive(this, io.oriel.datatype.Datatype::dup);
        attributes.copyTo(duplicate.attributes);
        return duplicate;
    }

    /** Works like {@link #dup}, but reports an error as an {@link IllegalStateException}. */
    @Override
    public Datatype clone() {
        try {
            return dup();
        } catch (MPIException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }

    /** Only checks the handle, because a type is ready as soon as it is created. */
    public void commit() throws MPIException {
        Errhandler.general().run(() -> of(this));
    }

    /** Returns the size of the data without holes, in base elements. */
    public int getSize() throws MPIException {
        return measure("size", TypeMap::size);
    }

    /** Returns the distance from one element to the next, in base elements. */
    public int getExtent() throws MPIException {
        return measure("extent", TypeMap::extent);
    }

    /** Returns the lower bound, in base elements. */
    public int getLb() throws MPIException {
        return measure("lower bound", TypeMap::lowerBound);
    }

    /** Returns the distance from the lowest data to the end of the highest, in base elements. */
    public int getTrueExtent() throws MPIException {
        return measure("true extent", TypeMap::trueExtent);
    }

    /** Returns the offset of the lowest data, in base elements. */
    public int getTrueLb() throws MPIException {
        return measure("true lower bound", TypeMap::trueLowerBound);
    }

    /** Returns the type's name. That of a derived type is at first empty. */
    public String getName() throws MPIException {
        return query(() -> name);
    }

    /** Sets the type's name on this rank. */
    public void setName(String name) throws MPIException {
        this.name = query(() -> Errhandler.required(name, "name"));
    }

    /** Returns a new key for attributes of datatypes. */
    public static int createKeyval() throws MPIException {
        return Keyvals.createKey(Datatype.class);
    }

    /** Frees a key. Values that were set under it stay. */
    public static void freeKeyval(int key) throws MPIException {
        Keyvals.freeKey(Datatype.class, key);
    }

    /** Returns the value under a key, or null if there is none. */
    public @Nullable Object getAttr(int key) throws MPIException {
        return this.<@Nullable Object>query(() -> attributes.get(key));
    }

    /** Stores a value under a key. */
    public void setAttr(int key, Object value) throws MPIException {
        commit();
        Errhandler.general().run(() -> attributes.set(key, value));
    }

    /** Deletes the value under a key, if there is one. */
    public void deleteAttr(int key) throws MPIException {
        commit();
        Errhandler.general().run(() -> attributes.delete(key));
    }

    @Override
    public void free() throws MPIException {
        Errhandler.general().run(() -> {
            if (of(this).isPredefined()) {
                throw new OrielException(ErrorClass.TYPE, "the predefined " + name + " cannot be freed");
            }
            map = null;
            untyped = null;
            attributes.clear();
        });
    }

    /** Tells whether this is {@link MPI#DATATYPE_NULL} or was freed. */
    public boolean isNull() {
        return map == null;
    }

    BaseType base() {
        return base;
    }

    static Datatype struct(Supplier<io.oriel.datatype.Datatype> constructor) throws MPIException {
        return new Datatype(Errhandler.general().call(constructor), BaseType.BYTE, "");
    }

    /** Converts a result to an int, or throws COUNT if it does not fit. */
    static int toInt(long value, String what) {
        if (value != (int) value) {
            throw new OrielException(ErrorClass.COUNT, "the " + what + ", " + value + ", does not fit an int");
        }
        return (int) value;
    }

    private TypeMap untyped(TypeMap typed) {
        TypeMap known = untyped;
        if (known == null) {
            known = TypeBuilder.bytesOf(typed);
            untyped = known;
        }
        return known;
    }

    private static Datatype derive(Datatype oldType, UnaryOperator<io.oriel.datatype.Datatype> constructor)
            throws MPIException {
        return Errhandler.general().call(() -> new Datatype(constructor.apply(of(oldType)), oldType.base, ""));
    }

    private int measure(String what, ToLongFunction<TypeMap> bytes) throws MPIException {
        return Errhandler.general().call(() -> toInt(Math.floorDiv(bytes.applyAsLong(of(this)), base.bytes), what));
    }

    private <T extends @Nullable Object> T query(Supplier<T> action) throws MPIException {
        commit();
        return Errhandler.general().<T>call(action);
    }

    private static long[] lengths(int[] blockLengths) {
        return widen(Errhandler.required(blockLengths, "array of block lengths"), Integer.MAX_VALUE);
    }

    /**
     * Returns the displacements as longs. The lengths say how many blocks there are, and the other arrays may be
     * longer.
     */
    private static long[] places(int[] displacements, int[] blockLengths) {
        return widen(Errhandler.required(displacements, "array of displacements"), blockLengths.length);
    }

    private static long[] widen(int[] values, int atMost) {
        long[] wide = new long[Math.min(values.length, atMost)];
        for (int i = 0; i < wide.length; i++) {
            wide[i] = values[i];
        }
        return wide;
    }
}
