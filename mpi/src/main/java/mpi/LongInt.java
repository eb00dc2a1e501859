package mpi;

/** The layout of {@link MPI#LONG_INT}. */
public final class LongInt extends Struct {
    private final int valueField = addLong();
    private final int indexField = addInt();

    LongInt() {}

    @Override
    protected Data newData() {
        return new Data();
    }

    /** A view of one (value, index) pair. */
    public final class Data extends Struct.Data {
        private Data() {}

        public long getValue() {
            return getLong(valueField);
        }

        public void putValue(long value) {
            putLong(valueField, value);
        }

        public int getIndex() {
            return getInt(indexField);
        }

        public void putIndex(int index) {
            putInt(indexField, index);
        }
    }
}
