package mpi;

/** The layout of {@link MPI#SHORT_INT}. */
public final class ShortInt extends Struct {
    private final int valueField = addShort();
    private final int indexField = setOffset(Integer.BYTES).addInt();

    ShortInt() {}

    @Override
    protected Data newData() {
        return new Data();
    }

    /** A view of one (value, index) pair. */
    public final class Data extends Struct.Data {
        private Data() {}

        public short getValue() {
            return getShort(valueField);
        }

        public void putValue(short value) {
            putShort(valueField, value);
        }

        public int getIndex() {
            return getInt(indexField);
        }

        public void putIndex(int index) {
            putInt(indexField, index);
        }
    }
}
