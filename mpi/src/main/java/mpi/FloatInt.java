package mpi;

/** The layout of {@link MPI#FLOAT_INT}. */
public final class FloatInt extends Struct {
    private final int valueField = addFloat();
    private final int indexField = addInt();

    FloatInt() {}

    @Override
    protected Data newData() {
        return new Data();
    }

    /** A view of one (value, index) pair. */
    public final class Data extends Struct.Data {
        private Data() {}

        public float getValue() {
            return getFloat(valueField);
        }

        public void putValue(float value) {
            putFloat(valueField, value);
        }

        public int getIndex() {
            return getInt(indexField);
        }

        public void putIndex(int index) {
            putInt(indexField, index);
        }
    }
}
