package io.oriel.runtime.bootstrap;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.StructLayout;

/** The parts of {@code pmix_common.h} that Oriel uses. A test compiles each constant and layout against the header. */
public final class PmixAbi {
    public static final int SUCCESS = 0;
    public static final int ERR_LOST_CONNECTION = -61;
    public static final int ERR_LOST_CONNECTION_TO_SERVER = -101;
    public static final int RANK_WILDCARD = -2;
    public static final int GLOBAL = 3;
    public static final short BOOL = 1;
    public static final short UINT32 = 14;
    public static final short BYTE_OBJECT = 27;
    public static final String JOB_SIZE = "pmix.job.size";
    public static final String COLLECT_DATA = "pmix.collect";

    public static final StructLayout PROC =
            structLayout(sequenceLayout(256, JAVA_BYTE).withName("nspace"), JAVA_INT.withName("rank"));

    /** The layout of {@code pmix_value_t}. Its {@code data} is a union, and its type says which member to read. */
    public static final StructLayout VALUE = structLayout(
            JAVA_SHORT.withName("type"),
            paddingLayout(6),
            sequenceLayout(3, JAVA_LONG).withName("data"));

    public static final StructLayout BYTES = structLayout(JAVA_LONG.withName("bytes"), JAVA_LONG.withName("size"));

    public static final StructLayout INFO = structLayout(
            sequenceLayout(512, JAVA_BYTE).withName("key"),
            JAVA_INT.withName("flags"),
            paddingLayout(4),
            VALUE.withName("value"));

    static final long PROC_RANK = PROC.byteOffset(groupElement("rank"));
    static final long VALUE_DATA = VALUE.byteOffset(groupElement("data"));
    static final long VALUE_SIZE = VALUE_DATA + BYTES.byteOffset(groupElement("size"));
    static final long INFO_VALUE = INFO.byteOffset(groupElement("value"));

    private PmixAbi() {}
}
