package mpi;

import io.oriel.Window;
import io.oriel.config.OrielVersion;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.BufferViews;
import io.oriel.memory.Buffers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Starts and ends a process's part in the job, and has MPI's constants and predefined handles. */
public final class MPI {
    // Levels of thread support. Oriel is always safe for all of them.
    public static final int THREAD_SINGLE = linked(0);
    public static final int THREAD_FUNNELED = linked(1);
    public static final int THREAD_SERIALIZED = linked(2);
    public static final int THREAD_MULTIPLE = linked(3);

    // Topologies.
    public static final int GRAPH = linked(2);
    public static final int DIST_GRAPH = linked(3);
    public static final int CART = linked(1);

    // Special ranks, tags and results.
    public static final int ANY_SOURCE = linked(-1);
    public static final int ANY_TAG = linked(-1);
    public static final int PROC_NULL = linked(-2);
    public static final int UNDEFINED = linked(-32766);
    public static final int ROOT = linked(-4);

    // Results of comparing groups and communicators.
    public static final int IDENT = linked(0);
    public static final int CONGRUENT = linked(1);
    public static final int SIMILAR = linked(2);
    public static final int UNEQUAL = linked(3);

    // Attribute keys.
    public static final int TAG_UB = linked(0);
    public static final int HOST = linked(1);
    public static final int IO = linked(2);
    public static final int WTIME_IS_GLOBAL = linked(3);
    public static final int APPNUM = linked(4);
    public static final int LASTUSEDCODE = linked(5);
    public static final int UNIVERSE_SIZE = linked(6);
    public static final int WIN_BASE = linked(7);
    public static final int WIN_SIZE = linked(8);
    public static final int WIN_DISP_UNIT = linked(9);
    public static final int KEYVAL_INVALID = linked(-1);

    // The version of the standard, and limits.
    public static final int VERSION = linked(3);
    public static final int SUBVERSION = linked(1);
    public static final int MAX_OBJECT_NAME = linked(64);
    public static final int MAX_PORT_NAME = linked(1024);
    public static final int MAX_DATAREP_STRING = linked(128);
    public static final int MAX_INFO_KEY = linked(36);
    public static final int MAX_INFO_VAL = linked(256);

    // Assertions and lock types for windows.
    public static final int MODE_NOCHECK = linked(1);
    public static final int MODE_NOPRECEDE = linked(2);
    public static final int MODE_NOPUT = linked(4);
    public static final int MODE_NOSTORE = linked(8);
    public static final int MODE_NOSUCCEED = linked(16);
    public static final int LOCK_EXCLUSIVE = linked(1);
    public static final int LOCK_SHARED = linked(2);

    // Error classes.
    public static final int SUCCESS = linked(0);
    public static final int ERR_BUFFER = linked(1);
    public static final int ERR_COUNT = linked(2);
    public static final int ERR_TYPE = linked(3);
    public static final int ERR_TAG = linked(4);
    public static final int ERR_COMM = linked(5);
    public static final int ERR_RANK = linked(6);
    public static final int ERR_REQUEST = linked(7);
    public static final int ERR_ROOT = linked(8);
    public static final int ERR_GROUP = linked(9);
    public static final int ERR_OP = linked(10);
    public static final int ERR_TOPOLOGY = linked(11);
    public static final int ERR_DIMS = linked(12);
    public static final int ERR_ARG = linked(13);
    public static final int ERR_UNKNOWN = linked(14);
    public static final int ERR_TRUNCATE = linked(15);
    public static final int ERR_OTHER = linked(16);
    public static final int ERR_INTERN = linked(17);
    public static final int ERR_IN_STATUS = linked(18);
    public static final int ERR_PENDING = linked(19);
    public static final int ERR_ACCESS = linked(20);
    public static final int ERR_AMODE = linked(21);
    public static final int ERR_ASSERT = linked(22);
    public static final int ERR_BAD_FILE = linked(23);
    public static final int ERR_BASE = linked(24);
    public static final int ERR_CONVERSION = linked(25);
    public static final int ERR_DISP = linked(26);
    public static final int ERR_DUP_DATAREP = linked(27);
    public static final int ERR_FILE_EXISTS = linked(28);
    public static final int ERR_FILE_IN_USE = linked(29);
    public static final int ERR_FILE = linked(30);
    public static final int ERR_INFO_KEY = linked(31);
    public static final int ERR_INFO_NOKEY = linked(32);
    public static final int ERR_INFO_VALUE = linked(33);
    public static final int ERR_INFO = linked(34);
    public static final int ERR_IO = linked(35);
    public static final int ERR_KEYVAL = linked(36);
    public static final int ERR_LOCKTYPE = linked(37);
    public static final int ERR_NAME = linked(38);
    public static final int ERR_NO_MEM = linked(39);
    public static final int ERR_NOT_SAME = linked(40);
    public static final int ERR_NO_SPACE = linked(41);
    public static final int ERR_NO_SUCH_FILE = linked(42);
    public static final int ERR_PORT = linked(43);
    public static final int ERR_QUOTA = linked(44);
    public static final int ERR_READ_ONLY = linked(45);
    public static final int ERR_RMA_CONFLICT = linked(46);
    public static final int ERR_RMA_SYNC = linked(47);
    public static final int ERR_SERVICE = linked(48);
    public static final int ERR_SIZE = linked(49);
    public static final int ERR_SPAWN = linked(50);
    public static final int ERR_UNSUPPORTED_DATAREP = linked(51);
    public static final int ERR_UNSUPPORTED_OPERATION = linked(52);
    public static final int ERR_WIN = linked(53);
    public static final int ERR_PROC_ABORTED = linked(74);
    public static final int ERR_LASTCODE = linked(92);
    public static final int ERR_SYSRESOURCE = linked(0);

    /** The bytes of the attached buffer that a buffered send takes besides its data. */
    public static final int BSEND_OVERHEAD = linked(128);

    // These constants belong to calls that this package lacks.
    public static final int ORDER_C = linked(0);
    public static final int ORDER_FORTRAN = linked(1);
    public static final int DISTRIBUTE_BLOCK = linked(0);
    public static final int DISTRIBUTE_CYCLIC = linked(1);
    public static final int DISTRIBUTE_NONE = linked(2);
    public static final int DISTRIBUTE_DFLT_DARG = linked(-1);
    public static final int MODE_CREATE = linked(1);
    public static final int MODE_RDONLY = linked(2);
    public static final int MODE_WRONLY = linked(4);
    public static final int MODE_RDWR = linked(8);
    public static final int MODE_DELETE_ON_CLOSE = linked(16);
    public static final int MODE_UNIQUE_OPEN = linked(32);
    public static final int MODE_EXCL = linked(64);
    public static final int MODE_APPEND = linked(128);
    public static final int MODE_SEQUENTIAL = linked(256);
    public static final int DISPLACEMENT_CURRENT = linked(-54278278);
    public static final int SEEK_SET = linked(600);
    public static final int SEEK_CUR = linked(602);
    public static final int SEEK_END = linked(604);

    // Datatypes. BYTE is unsigned, and both it and BOOLEAN allow arithmetic.
    public static final Datatype BYTE = type(PredefinedType.UINT8, BaseType.BYTE, "MPI_UINT8_T");
    public static final Datatype BOOLEAN = type(PredefinedType.UINT8, BaseType.BOOLEAN, "MPI_UINT8_T");
    public static final Datatype CHAR = type(PredefinedType.UINT16, BaseType.CHAR, "MPI_UINT16_T");
    public static final Datatype SHORT = type(PredefinedType.SHORT, BaseType.SHORT, "MPI_INT16_T");
    public static final Datatype INT = type(PredefinedType.INT, BaseType.INT, "MPI_INT32_T");
    public static final Datatype LONG = type(PredefinedType.LONG, BaseType.LONG, "MPI_INT64_T");
    public static final Datatype FLOAT = type(PredefinedType.FLOAT, BaseType.FLOAT, "MPI_FLOAT");
    public static final Datatype DOUBLE = type(PredefinedType.DOUBLE, BaseType.DOUBLE, "MPI_DOUBLE");
    public static final Datatype PACKED = type(PredefinedType.BYTE, BaseType.BYTE, "MPI_PACKED");
    public static final Datatype FLOAT_COMPLEX = type(PredefinedType.FLOAT_COMPLEX, BaseType.FLOAT, "MPI_C_COMPLEX");
    public static final Datatype DOUBLE_COMPLEX =
            type(PredefinedType.DOUBLE_COMPLEX, BaseType.DOUBLE, "MPI_C_DOUBLE_COMPLEX");
    public static final Datatype INT2 = type(PredefinedType.INT_INT, BaseType.BYTE, "MPI_2INT");
    public static final Datatype SHORT_INT = type(PredefinedType.SHORT_INT, BaseType.BYTE, "MPI_SHORT_INT");
    public static final Datatype LONG_INT = type(PredefinedType.LONG_INT, BaseType.BYTE, "MPI_LONG_INT");
    public static final Datatype FLOAT_INT = type(PredefinedType.FLOAT_INT, BaseType.BYTE, "MPI_FLOAT_INT");
    public static final Datatype DOUBLE_INT = type(PredefinedType.DOUBLE_INT, BaseType.BYTE, "MPI_DOUBLE_INT");
    public static final Datatype DATATYPE_NULL = new Datatype(null, BaseType.BYTE, "");

    // These objects give access to the pairs of MINLOC and MAXLOC in a buffer.
    public static final Int2 int2 = new Int2();
    public static final ShortInt shortInt = new ShortInt();
    public static final LongInt longInt = new LongInt();
    public static final FloatInt floatInt = new FloatInt();
    public static final DoubleInt doubleInt = new DoubleInt();

    // Operations.
    public static final Op MAX = new Op(io.oriel.ops.Op.MAX);
    public static final Op MIN = new Op(io.oriel.ops.Op.MIN);
    public static final Op SUM = new Op(io.oriel.ops.Op.SUM);
    public static final Op PROD = new Op(io.oriel.ops.Op.PROD);
    public static final Op LAND = new Op(io.oriel.ops.Op.LAND);
    public static final Op BAND = new Op(io.oriel.ops.Op.BAND);
    public static final Op LOR = new Op(io.oriel.ops.Op.LOR);
    public static final Op BOR = new Op(io.oriel.ops.Op.BOR);
    public static final Op LXOR = new Op(io.oriel.ops.Op.LXOR);
    public static final Op BXOR = new Op(io.oriel.ops.Op.BXOR);
    public static final Op MINLOC = new Op(io.oriel.ops.Op.MINLOC);
    public static final Op MAXLOC = new Op(io.oriel.ops.Op.MAXLOC);
    public static final Op REPLACE = new Op(io.oriel.ops.Op.REPLACE);
    public static final Op NO_OP = new Op(io.oriel.ops.Op.NO_OP);

    /**
     * This handler prints the Java stack, and ends the job with the error class as its status. It is the initial
     * handler everywhere.
     */
    public static final Errhandler ERRORS_ARE_FATAL = new Errhandler(true);

    /** This handler does the same as {@link #ERRORS_ARE_FATAL}. */
    public static final Errhandler ERRORS_ABORT = new Errhandler(true);

    /** This handler lets the call throw {@link MPIException}. */
    public static final Errhandler ERRORS_RETURN = new Errhandler(false);

    public static final Intracomm COMM_WORLD = new Intracomm("MPI_COMM_WORLD");
    public static final Intracomm COMM_SELF = new Intracomm("MPI_COMM_SELF");
    public static final Group GROUP_EMPTY = new Group(io.oriel.Group.empty());
    public static final Request REQUEST_NULL = new Request(null, () -> ERRORS_RETURN);
    public static final Info INFO_NULL = new Info(null);

    /** This info has the keys {@code command}, which is the main class, {@code argv}, {@code maxprocs}, {@code host}, {@code arch}, {@code wdir} and {@code thread_level}. */
    public static final Info INFO_ENV = new Info(Map.of());

    /** The JDK cannot view a larger segment as a buffer. */
    static final int MAX_BUFFER_BYTES = Integer.MAX_VALUE - 8;

    private MPI() {}

    /**
     * Joins the job, or shares the {@link io.oriel.runtime.Job} that this process has joined already. This call is
     * collective. It may be made once, and returns the arguments unchanged.
     */
    public static String[] Init(String[] args) throws MPIException {
        InitState.start(args, THREAD_SINGLE);
        return args;
    }

    /** Works like {@link #Init}, and returns the level of thread support, which is always the level required. */
    public static int InitThread(String[] args, int required) throws MPIException {
        InitState.start(args, Math.clamp(required, THREAD_SINGLE, THREAD_MULTIPLE));
        return InitState.threadLevel();
    }

    /** Frees the windows that still exist, and returns once every rank has called it. */
    public static void Finalize() throws MPIException {
        InitState.finish();
    }

    /** Tells whether {@link #Init} has been called, even if {@link #Finalize} has too. */
    public static boolean isInitialized() throws MPIException {
        return InitState.hasStarted();
    }

    /** Tells whether {@link #Finalize} has been called. */
    public static boolean isFinalized() throws MPIException {
        return InitState.hasFinished();
    }

    /** Returns the level of thread support that the program asked for. */
    public static int queryThread() throws MPIException {
        InitState.check();
        return InitState.threadLevel();
    }

    /** Tells whether this thread called {@link #Init}. */
    public static boolean isThreadMain() throws MPIException {
        InitState.check();
        return InitState.isMainThread();
    }

    /** Returns the host name of this rank's node. */
    public static String getProcessorName() throws MPIException {
        return Errhandler.general().call(InitState::nodeName);
    }

    /** Returns the version of the MPI standard. */
    public static Version getVersion() {
        return new Version(VERSION, SUBVERSION);
    }

    /** Returns Oriel's name and version. */
    public static String getLibVersion() {
        return "Oriel " + OrielVersion.get();
    }

    /** Returns the seconds since this rank's {@link #Init}. */
    public static double wtime() throws MPIException {
        InitState.check();
        return InitState.seconds();
    }

    /** Returns the unit in which {@link #wtime} counts, in seconds. */
    public static double wtick() throws MPIException {
        InitState.check();
        return 1e-9;
    }

    /** Gives buffered sends an array, whose length limits the messages that they may have waiting. */
    public static void attachBuffer(byte[] buffer) throws MPIException {
        Errhandler.general().run(() -> AttachedBuffer.attach(buffer));
    }

    /** Waits until all buffered messages have left, and returns the array, or null if none is attached. */
    public static byte @Nullable [] detachBuffer() throws MPIException {
        return Errhandler.general().<byte @Nullable []>call(AttachedBuffer::detach);
    }

    /** Does nothing. The call is meant for profilers that replace it. */
    public static void pControl(int level, @Nullable Object argument) {}

    /** Returns the address of element 0 of a direct buffer, which is its displacement in a dynamic window. */
    public static long getAddress(Buffer buffer) throws MPIException {
        return Errhandler.general().call(() -> direct(buffer, ErrorClass.BUFFER).address());
    }

    /**
     * Returns a zeroed direct buffer in native byte order, which is freed once it is unreachable. The ranks of a node
     * can map it, so a window over it is as fast as an allocated window. This method may be called before
     * {@link #Init}.
     *
     * @throws IllegalArgumentException if the capacity is negative, or needs more than 2^31 - 9 bytes
     * @throws OutOfMemoryError if the machine has too little memory
     */
    public static ByteBuffer newByteBuffer(int capacity) {
        return allocate(capacity, Byte.BYTES);
    }

    /** Returns a buffer of {@code char} elements, as {@link #newByteBuffer} does. */
    public static CharBuffer newCharBuffer(int capacity) {
        return allocate(capacity, Character.BYTES).asCharBuffer();
    }

    /** Returns a buffer of {@code short} elements, as {@link #newByteBuffer} does. */
    public static ShortBuffer newShortBuffer(int capacity) {
        return allocate(capacity, Short.BYTES).asShortBuffer();
    }

    /** Returns a buffer of {@code int} elements, as {@link #newByteBuffer} does. */
    public static IntBuffer newIntBuffer(int capacity) {
        return allocate(capacity, Integer.BYTES).asIntBuffer();
    }

    /** Returns a buffer of {@code long} elements, as {@link #newByteBuffer} does. */
    public static LongBuffer newLongBuffer(int capacity) {
        return allocate(capacity, Long.BYTES).asLongBuffer();
    }

    /** Returns a buffer of {@code float} elements, as {@link #newByteBuffer} does. */
    public static FloatBuffer newFloatBuffer(int capacity) {
        return allocate(capacity, Float.BYTES).asFloatBuffer();
    }

    /** Returns a buffer of {@code double} elements, as {@link #newByteBuffer} does. */
    public static DoubleBuffer newDoubleBuffer(int capacity) {
        return allocate(capacity, Double.BYTES).asDoubleBuffer();
    }

    /** Returns a view of a buffer from an offset to its capacity, in the same byte order. A datatype with a negative bound may reach the bytes before the view, as it may in the other forms. */
    public static ByteBuffer slice(ByteBuffer buffer, int offset) {
        return BufferViews.register(
                buffer.duplicate().clear().position(offset).slice().order(buffer.order()), buffer, offset);
    }

    /** Returns a view of a buffer from an offset to its capacity. */
    public static CharBuffer slice(CharBuffer buffer, int offset) {
        return BufferViews.register(
                buffer.duplicate().clear().position(offset).slice(), buffer, (long) offset * Character.BYTES);
    }

    /** Returns a view of a buffer from an offset to its capacity. */
    public static ShortBuffer slice(ShortBuffer buffer, int offset) {
        return BufferViews.register(
                buffer.duplicate().clear().position(offset).slice(), buffer, (long) offset * Short.BYTES);
    }

    /** Returns a view of a buffer from an offset to its capacity. */
    public static IntBuffer slice(IntBuffer buffer, int offset) {
        return BufferViews.register(
                buffer.duplicate().clear().position(offset).slice(), buffer, (long) offset * Integer.BYTES);
    }

    /** Returns a view of a buffer from an offset to its capacity. */
    public static LongBuffer slice(LongBuffer buffer, int offset) {
        return BufferViews.register(
                buffer.duplicate().clear().position(offset).slice(), buffer, (long) offset * Long.BYTES);
    }

    /** Returns a view of a buffer from an offset to its capacity. */
    public static FloatBuffer slice(FloatBuffer buffer, int offset) {
        return BufferViews.register(
                buffer.duplicate().clear().position(offset).slice(), buffer, (long) offset * Float.BYTES);
    }

    /** Returns a view of a buffer from an offset to its capacity. */
    public static DoubleBuffer slice(DoubleBuffer buffer, int offset) {
        return BufferViews.register(
                buffer.duplicate().clear().position(offset).slice(), buffer, (long) offset * Double.BYTES);
    }

    /** Returns a view of an array from an offset to its end. */
    public static ByteBuffer slice(byte[] array, int offset) {
        return slice(ByteBuffer.wrap(array), offset);
    }

    /** Returns a view of an array from an offset to its end. */
    public static CharBuffer slice(char[] array, int offset) {
        return slice(CharBuffer.wrap(array), offset);
    }

    /** Returns a view of an array from an offset to its end. */
    public static ShortBuffer slice(short[] array, int offset) {
        return slice(ShortBuffer.wrap(array), offset);
    }

    /** Returns a view of an array from an offset to its end. */
    public static IntBuffer slice(int[] array, int offset) {
        return slice(IntBuffer.wrap(array), offset);
    }

    /** Returns a view of an array from an offset to its end. */
    public static LongBuffer slice(long[] array, int offset) {
        return slice(LongBuffer.wrap(array), offset);
    }

    /** Returns a view of an array from an offset to its end. */
    public static FloatBuffer slice(float[] array, int offset) {
        return slice(FloatBuffer.wrap(array), offset);
    }

    /** Returns a view of an array from an offset to its end. */
    public static DoubleBuffer slice(double[] array, int offset) {
        return slice(DoubleBuffer.wrap(array), offset);
    }

    /** Returns all the memory of a direct buffer. */
    static MemorySegment direct(Buffer buffer, ErrorClass refusal) {
        if (buffer == null || !buffer.isDirect()) {
            String found = buffer == null ? "null" : "on the Java heap, where it can move";
            throw new OrielException(
                    refusal, "the buffer is " + found + "; pass a direct one, such as from MPI.newByteBuffer");
        }
        return Buffers.segmentOf(buffer);
    }

    private static ByteBuffer allocate(int capacity, int elementBytes) {
        if (capacity < 0 || capacity > MAX_BUFFER_BYTES / elementBytes) {
            throw new IllegalArgumentException(
                    "the capacity is " + capacity + ", but must be from 0 to " + MAX_BUFFER_BYTES / elementBytes);
        }
        try {
            return Window.allocMem((long) capacity * elementBytes, Arena.ofAuto())
                    .asByteBuffer()
                    .order(ByteOrder.nativeOrder());
        } catch (OrielException e) {
            if (e.errorClass() != ErrorClass.NO_MEM) {
                throw e;
            }
            throw (OutOfMemoryError) new OutOfMemoryError(e.reason()).initCause(e);
        }
    }

    private static Datatype type(PredefinedType element, BaseType base, String name) {
        return new Datatype(TypeMap.of(element), base, name);
    }

    /**
     * Keeps a value from being a compile-time constant. Class files then read these fields at run time, as they did
     * with Open MPI.
     */
    private static int linked(int value) {
        return value;
    }
}
